"""Times as people read them."""


def format_time(seconds: float, decimals: int = 1) -> str:
    """Return `1:23.5`, or `1:02:03.5` from an hour on."""
    whole, fraction = divmod(round(max(0, seconds) * 10**decimals), 10**decimals)
    hours, minutes = divmod(whole // 60, 60)
    text = f"{hours}:{minutes:02}:{whole % 60:02}" if hours else f"{minutes}:{whole % 60:02}"
    return f"{text}.{fraction:0{decimals}}" if decimals else text


def format_span(start_seconds: float, end_seconds: float) -> str:
    return f"{format_time(start_seconds)} to {format_time(end_seconds)}"
