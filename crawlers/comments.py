"""Walks a post's comments and each comment's replies."""

from dataclasses import dataclass, replace

from weibo_mood.crawlers.ajax import CommentPage, read_comments
from weibo_mood.crawlers.records import Record
from weibo_mood.crawlers.source import Source
from weibo_mood.crawlers.task import Task

_MOST_EMPTY_PAGES = 5
# From here Weibo rounds the count (1.2万), so the same count may hide new comments.
_ROUNDED_COUNT = 10_000


def follow_comments(post: Record, source: Source) -> None:
    """Queue the post's comments, unless its count says that there is nothing new."""
    asked_by_name = source.job.kind == "comments"
    if post.comments == 0 and not asked_by_name:
        return
    unchanged = post.comments == source.thread(post.id).read_shown
    if post.comments is None or post.comments >= _ROUNDED_COUNT or not unchanged:
        source.thread_shows(post.id, post.comments or 0)
        source.add(Comments(post.id, shown=post.comments))


@dataclass
class Comments(Task):
    post: str
    # The comment whose replies these are.
    root: str | None = None
    shown: int | None = None
    total: int | None = None
    cursor: str | None = None
    page: int = 1
    empty_pages: int = 0
    # The cursor of page 2, 4, 8 and so on, which a loop of any length must come back to.
    landmark: str | None = None
    # How many comments and replies this walk has found that the last one had not.
    gained: int = 0

    @property
    def key(self) -> str:
        return self.root or self.post

    def url(self, source: Source) -> str:
        return source.job.site.comments(self.post, self.root, self.cursor)

    def read(self, body: bytes, source: Source) -> None:
        page = read_comments(body, self.post, self.root)
        new = source.keep([r for comment, preview in page.comments for r in (comment, *preview)])
        total = page.total if self.page == 1 else self.total
        gained = self.gained
        if not self.root:
            for comment, preview in page.comments:
                gained += (comment.id in new) + self._follow_replies(comment, len(preview), source)
            if self.page == 1 and total:
                source.thread_shows(self.post, total)
        if page.filtered:
            source.summary.note(f"The author of post {self.post} hides some of its comments.")

        empty_pages = 0 if page.comments else self.empty_pages + 1
        if page.cursor is None or self._caught_up(page, new, total, gained, source):
            source.thread_read(self.key, self.shown, total)
            source.finish(self)
        elif page.cursor in (self.cursor, self.landmark):
            self._cut_short("Weibo's cursor repeats", source)
        elif empty_pages >= _MOST_EMPTY_PAGES:
            self._cut_short(f"{empty_pages} pages in a row were empty", source)
        else:
            following = replace(
                self,
                total=total,
                cursor=page.cursor,
                page=self.page + 1,
                empty_pages=empty_pages,
                landmark=page.cursor if self.page.bit_count() == 1 else self.landmark,
                gained=gained,
            )
            source.finish(self, then=following)

    def _follow_replies(self, comment: Record, previewed: int, source: Source) -> int:
        """Queue the replies if the preview lacks some. Returns how many the comment has gained."""
        replies = comment.comments or 0
        before = (source.thread(comment.id).read_shown or 0) if replies else 0
        if replies == before:
            return 0
        if replies > previewed:
            source.add(Comments(self.post, root=comment.id, shown=replies))
        else:
            source.thread_read(comment.id, replies, replies)
        return replies - before

    def _caught_up(
        self, page: CommentPage, new: set[str], total: int | None, gained: int, source: Source
    ) -> bool:
        """Whether a second walk is among old comments, with the count's growth accounted for."""
        if self.root or total is None or not page.comments or page.comments[-1][0].id in new:
            return False
        before = source.thread(self.post)
        if before.read_total is None:
            return False
        return gained >= max(
            total - before.read_total, (self.shown or 0) - (before.read_shown or 0)
        )

    def _cut_short(self, reason: str, source: Source) -> None:
        source.summary.note(f"The comments under {self.key} may be incomplete: {reason}.")
        source.finish(self)
