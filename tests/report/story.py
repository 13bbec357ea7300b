"""A made-up fortnight on a city's metro: a calm week, a breakdown, then an apology."""

import random
from datetime import datetime, timedelta, timezone

BEIJING = timezone(timedelta(hours=8))
FIRST_DAY = datetime(2025, 3, 3, tzinfo=BEIJING)
BREAKDOWN_DAY, APOLOGY_DAY = 8, 12

OPENINGS = [
    "",
    "今天",
    "刚刚",
    "说真的，",
    "早上",
    "下班路上，",
    "这两天",
    "第一次坐，",
    "唉，",
    "话说",
]
PLACES = ["江湾站", "东湖站", "老城站", "大学城站", "会展中心", "南门站", "体育馆站", "机场方向"]
EVERYDAY = {
    "happy": (
        ["车厢干净又宽敞", "通勤省了半小时", "换乘特别方便", "站台的壁画真漂亮", "工作人员很热情"],
        ["太开心了[哈哈]", "幸福感满满", "必须点赞", "好喜欢", "心情真好"],
    ),
    "angry": (
        ["又有人插队", "安检排了二十分钟", "外放视频没人管", "闸机老是刷不开", "票价说涨就涨"],
        ["气死我了[怒]", "太过分了", "简直离谱", "必须投诉", "忍无可忍"],
    ),
    "sad": (
        ["错过了末班车", "把雨伞落在车上", "常坐的老公交停运了", "加班到深夜一个人回家"],
        ["好难过[泪]", "有点想哭", "心里空落落的", "真舍不得"],
    ),
    "fear": (
        ["扶梯突然晃了一下", "人多得差点踩踏", "隧道里的灯闪个不停"],
        ["吓死我了", "现在还后怕", "好害怕", "腿都软了"],
    ),
    "surprise": (
        ["列车是无人驾驶的", "站里开了家书店", "刷掌就能进站"],
        ["居然是真的[吃惊]", "完全没想到", "惊呆了", "太意外了"],
    ),
    "neutral": (
        ["首班车六点发车", "周末运营时间延长", "二号出口临时施工", "高峰间隔调整为四分钟"],
        ["请乘客留意", "详见车站公告", "请合理安排出行", "以现场通知为准"],
    ),
}
BREAKDOWN = {
    "angry": ["信号故障停运两小时", "停运了连个广播都没有", "故障害我迟到扣钱", "停运还不给退票"],
    "fear": ["故障被困在隧道里", "被困时车厢一片漆黑"],
}
APOLOGY = {"happy": ["道歉很诚恳还给了补偿", "免费乘车三天的补偿到账了", "抢修完终于恢复运营"]}
FLOOD = "转发抽奖送地铁纪念卡，关注即可参与"
MIXES = [(40, 10, 9, 4, 9, 28), (10, 50, 9, 14, 3, 14), (42, 20, 7, 4, 5, 22)]
VOLUMES = [62, 70, 66, 74, 81, 55, 50, 68, 270, 215, 150, 112, 135, 96, 78, 70]


def sentence(chance, mood, events=None):
    facts, feelings = EVERYDAY[mood]
    if events and mood in events and chance.random() < 0.75:
        facts = events[mood]
    opening = "" if mood == "neutral" else chance.choice(OPENINGS)
    line = f"{chance.randint(1, 19)}号线{chance.choice(PLACES)}"
    return f"{opening}{line}{chance.choice(facts)}，{chance.choice(feelings)}"


def training_rows(count=900):
    chance = random.Random(1)
    moods = chance.choices(list(EVERYDAY), k=count)
    events = [None, BREAKDOWN, APOLOGY]
    return [(sentence(chance, mood, chance.choice(events)), mood) for mood in moods]


def posts(dataset="地铁新线", seed=0, scale=1, steady=False):
    """Rows for the warehouse, each with the mood it was written in."""
    chance, rows = random.Random(seed), []
    for day, volume in enumerate(VOLUMES):
        stage = 0 if steady else (day >= BREAKDOWN_DAY) + (day >= APOLOGY_DAY)
        for mood in chance.choices(list(EVERYDAY), MIXES[stage], k=int(volume * scale)):
            number = 5_000_000_000_000_000 + seed * 1_000_000 + len(rows)
            row = {
                "id": str(number),
                "dataset": dataset,
                "text": sentence(chance, mood, [None, BREAKDOWN, APOLOGY][stage]),
                "time": FIRST_DAY + timedelta(days=day, minutes=chance.randrange(1440)),
                "likes": int(chance.paretovariate(1.1)) - 1,
                "link": f"https://weibo.example/{number}",
                "mood": mood,
            }
            rows.append(row)
    return rows
