"""The posts and comments that the stand-in serves. All of them are made up."""

import random
import time
from collections.abc import Sequence
from dataclasses import dataclass, field

from weibo_mood.crawlers.times import DAY, HOUR

KEYWORD = "新地铁"

_SCENES = ["早高峰", "换乘通道", "末班车", "新车厢", "安检口", "站台上", "票价", "报站声"]
_REMARKS = [
    "比想象中好太多[哈哈]",
    "真让人生气[怒]",
    "看得我有点难过[泪]",
    "和平时差不多",
    "吓了我一跳😱",
    "居然是这样[吃惊]",
    "我给满分👍",
    "又让我等了半天\n再也不想来了",
    "体验<一般>，排队&等车各十分钟",
]
_LONG_TAIL = "从始发站坐到终点站，我把每一站都记了下来。" * 8 + "总之还会再来[心]"
_ACCOUNTS = 40
FIRST_ACCOUNT = 7_100_000_001


@dataclass(slots=True, eq=False)
class Entry:
    """A post, comment or reply. `children` are oldest first."""

    id: int
    time: int
    author: int
    text: str
    likes: int = 0
    children: list["Entry"] = field(default_factory=list)
    original: "Entry | None" = None
    pinned: bool = False
    public: bool = True
    deleted: bool = False
    # Comments that the author's filter hides, though Weibo counts them.
    hidden: int = 0

    def comment_count(self) -> int:
        return self.hidden + sum(1 + len(child.children) for child in self.children)


class Corpus:
    """Starts empty. Entries may be added while it is served."""

    def __init__(self, keyword: str = KEYWORD, seed: int = 0) -> None:
        self.keyword = keyword
        self.posts: list[Entry] = []
        self.entries: dict[int, Entry] = {}
        self._random = random.Random(seed)

    @classmethod
    def seeded(
        cls,
        texts: Sequence[str] | None = None,
        *,
        keyword: str = KEYWORD,
        posts: int | None = None,
        comments: int = 600,
        days: float = 5,
        seed: int = 0,
    ) -> "Corpus":
        """Posts over the last `days`, with uneven threads.

        `texts` become the posts and comments, each used once, and roughly in order of time.
        """
        corpus = cls(keyword, seed)
        chance = corpus._random
        if texts is not None:
            posts = min(posts or len(texts) // 12 + 1, len(texts))
            comments = len(texts) - posts
        posts = 60 if posts is None else posts
        # Whole hours, so that a second stand-in started soon after serves the same ids.
        end = int(time.time()) // HOUR * HOUR
        times = sorted(end - chance.randint(HOUR, max(HOUR, int(days * DAY))) for _ in range(posts))
        weights = [chance.lognormvariate(0, 1 if texts is None else 0.5) for _ in times]
        sizes = [0] * posts
        for index in chance.choices(range(posts), weights, k=comments) if posts else ():
            sizes[index] += 1
        supply = iter(texts or ())
        for number, (moment, size) in enumerate(zip(times, sizes, strict=True)):
            post = corpus.add_post(moment, next(supply, None))
            if texts is None and number % 7 == 3:
                post.text += _LONG_TAIL
            if texts is None and number % 9 == 4:
                post.original = corpus.entry(moment - 400 * DAY, "很久以前的规划公示")
            for offset in sorted(chance.randrange(1, HOUR) for _ in range(size)):
                # The first few comments draw the replies, so that some have pages of them.
                is_reply = post.children and chance.random() < 0.25
                parent = chance.choice(post.children[:3]) if is_reply else post
                corpus.add_comment(parent, moment + offset, next(supply, None))
        return corpus

    def add_post(self, moment: int, text: str | None = None) -> Entry:
        post = self.entry(moment, text)
        post.text = f"#{self.keyword}#{post.text}"
        self.posts.append(post)
        return post

    def add_comment(self, parent: Entry, moment: int, text: str | None = None) -> Entry:
        parent.children.append(self.entry(moment, text))
        return parent.children[-1]

    def entry(self, moment: int, text: str | None = None) -> Entry:
        """An entry that no list holds yet. As on Weibo, its id holds its time."""
        chance = self._random
        mid = (moment - 515483463) << 22 | chance.getrandbits(22)
        while mid in self.entries:
            mid += 1
        if text is None:
            text = chance.choice(_SCENES) + chance.choice(_REMARKS)
        author = FIRST_ACCOUNT + chance.randrange(_ACCOUNTS)
        self.entries[mid] = Entry(mid, moment, author, text, int(chance.paretovariate(0.8)) - 1)
        return self.entries[mid]
