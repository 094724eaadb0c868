from datetime import date, datetime, timedelta
from typing import Any
from zoneinfo import ZoneInfo

from skillway.skills.api.weather_query.open_meteo import ask, unreadable
from skillway.skills.api.weather_query.places import is_chinese, locate
from skillway.skills.common.contract import Context, SkillError, success

_HORIZON_DAYS = 16
_DAILY = {
    "low": "temperature_2m_min",
    "high": "temperature_2m_max",
    "rain_chance": "precipitation_probability_max",
    "rain_mm": "precipitation_sum",
    "wind_kmh": "wind_speed_10m_max",
}
# WMO weather codes.
_SKIES = {
    (0,): ("clear", "晴"),
    (1,): ("mainly clear", "晴间多云"),
    (2,): ("partly cloudy", "多云"),
    (3,): ("overcast", "阴"),
    (45, 48): ("fog", "雾"),
    (51, 53, 55): ("drizzle", "毛毛雨"),
    (56, 57, 66, 67): ("freezing rain", "冻雨"),
    (61,): ("light rain", "小雨"),
    (63,): ("rain", "中雨"),
    (65,): ("heavy rain", "大雨"),
    (71, 77): ("light snow", "小雪"),
    (73,): ("snow", "中雪"),
    (75,): ("heavy snow", "大雪"),
    (80, 81): ("showers", "阵雨"),
    (82,): ("violent showers", "强阵雨"),
    (85, 86): ("snow showers", "阵雪"),
    (95,): ("thunderstorm", "雷雨"),
    (96, 99): ("thunderstorm with hail", "雷雨伴冰雹"),
}
_PHRASES = {
    "{sky}": "{sky}",
    "{low} to {high}{unit}": "{low}～{high}{unit}",
    "chance of rain {rain_chance}%": "降水概率 {rain_chance}%",
    "wind {wind_kmh} km/h": "风速 {wind_kmh} km/h",
}


async def run(input_data: dict[str, Any], context: Context) -> dict[str, Any]:
    chinese, unit = context.language == "zh" or is_chinese(input_data["city"]), input_data["unit"]
    period = _period(input_data["date"], input_data["days"], datetime.now(ZoneInfo(context.timezone)).date())
    place = await locate(input_data["city"], context.settings)
    query = {
        "latitude": place.latitude,
        "longitude": place.longitude,
        "timezone": "auto",
        "temperature_unit": unit,
        "current": "temperature_2m",
        "daily": ",".join(["weather_code", *_DAILY.values()]),
    }
    answer = await ask("weather_url", context.settings, query | period)
    try:
        days = [_day(answer["daily"], number, chinese) for number in range(len(answer["daily"]["time"]))]
        now = answer.get("current", {}).get("temperature_2m")
    except (LookupError, TypeError, AttributeError):
        raise unreadable("weather_url") from None
    if not any(day["high"] is not None for day in days):
        raise unreadable("weather_url")
    symbol = f"°{unit[0].upper()}"
    heading = str(place) if now is None else f"{place} ({'现在' if chinese else 'now'} {now}{symbol})"
    lines = [heading, *(_line(day, symbol, chinese) for day in days), "Open-Meteo.com (CC BY 4.0)"]
    return success({"place": str(place), "unit": unit, "now": now, "days": days}, "\n".join(lines))


def _period(first_day: str | None, days: int | None, today: date) -> dict[str, Any]:
    if first_day is None:
        return {"forecast_days": days or 3}
    first, horizon = date.fromisoformat(first_day), today + timedelta(_HORIZON_DAYS - 1)
    # The user's yesterday may still be today in that city.
    if not today - timedelta(1) <= first <= horizon:
        message = f"There is no forecast for {first}: it covers {today} to {horizon}, and no past weather."
        raise SkillError("out_of_range", message, "Give a date in that range.")
    return {"start_date": str(first), "end_date": str(min(first + timedelta((days or 1) - 1), horizon))}


def _day(daily: dict[str, list[Any]], number: int, chinese: bool) -> dict[str, Any]:
    def value(field: str) -> Any:
        return daily[field][number] if field in daily else None

    sky = next((words[chinese] for codes, words in _SKIES.items() if value("weather_code") in codes), None)
    return {"date": value("time"), "sky": sky, **{name: value(field) for name, field in _DAILY.items()}}


def _line(day: dict[str, Any], unit: str, chinese: bool) -> str:
    """What the service does not know is left out, never shown as zero."""
    unknown = [f"{{{name}}}" for name, value in day.items() if value is None]
    phrases = [pair[chinese] for pair in _PHRASES.items() if not any(name in pair[0] for name in unknown)]
    return f"{day['date']}: " + (("，" if chinese else ", ").join(phrases).format(**day, unit=unit) or "–")
