//! Dates in the user's own time zone and conventions.

use js_sys::{Date, JSON};
use sotto_protocol::Timestamp;

fn date(time: Timestamp) -> Date {
    Date::new(&(time as f64).into())
}

pub fn now() -> Timestamp {
    Date::now() as Timestamp
}

pub fn time_of_day(time: Timestamp) -> String {
    let date = date(time);
    format!("{:02}:{:02}", date.get_hours(), date.get_minutes())
}

/// Equal for two times on the same local day.
pub fn day_number(time: Timestamp) -> i64 {
    (time - date(time).get_timezone_offset() as i64 * 60_000).div_euclid(86_400_000)
}

pub fn day(time: Timestamp) -> String {
    match day_number(now()) - day_number(time) {
        0 => "Today".into(),
        1 => "Yesterday".into(),
        _ => date(time)
            .to_locale_date_string(
                "en-GB",
                &JSON::parse(r#"{"dateStyle":"long"}"#).unwrap_or_default(),
            )
            .into(),
    }
}
