"""A speed target as a row of a table."""


def target(task: str, measured: float, beside: str, peer: float, most: float) -> dict[str, object]:
    return {
        "Task": task,
        "Seconds": round(measured, 2),
        "Beside": beside,
        "Its seconds": round(peer, 2),
        "Ratio": round(measured / peer, 2),
        "Target": most,
        "Result": "met" if measured <= most * peer else "missed",
    }
