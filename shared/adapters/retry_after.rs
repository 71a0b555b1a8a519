//! The `Retry-After` header, as its standard has it and as servers really send it.

use std::time::{Duration, UNIX_EPOCH};

use jiff::civil::DateTime;
use jiff::fmt::rfc2822;
use jiff::tz::Offset;
use jiff::{SignedDuration, Timestamp};

use crate::domain::policy::LONGEST_WAIT;
use crate::domain::time::Time;

/// As a wait this would be over 30 years. As a Unix time it is in 2001.
const EARLIEST_UNIX_SECONDS: f64 = 1e9;
const EARLIEST_UNIX_MILLISECONDS: f64 = 1e12;

/// Reads seconds, a Unix time, a date, or a length of time such as `1m30s`. Anything else is ignored.
pub fn parse(value: &str, now: Time) -> Option<Duration> {
    let value = value.trim().trim_matches('"');
    // A proxy that adds the header again joins the two with a comma.
    let wait = one_wait(value, now).or_else(|| {
        let waits = if value.contains("GMT,") {
            value.split_inclusive("GMT,")
        } else {
            value.split_inclusive(",")
        };
        let waits: Option<Vec<_>> =
            waits.map(|it| one_wait(it.trim_matches([',', ' ']), now)).collect();
        waits?.into_iter().reduce(f64::max)
    });
    seconds(wait?)
}

fn one_wait(value: &str, now: Time) -> Option<f64> {
    let until = |milliseconds: f64| ((milliseconds - now.0 as f64) / 1000.0).max(0.0);
    if value.bytes().all(|byte| byte.is_ascii_digit() || byte == b'.') {
        return Some(match value.parse().ok()? {
            time @ EARLIEST_UNIX_MILLISECONDS.. => until(time),
            time @ EARLIEST_UNIX_SECONDS.. => until(time * 1000.0),
            wait => wait,
        });
    }
    let length = || Some(value.parse::<SignedDuration>().ok()?.as_secs_f64());
    date(value).map(|date| until(date.as_millisecond() as f64)).or_else(length)
}

/// An HTTP date in any of its three forms, a mail's date with its offset, an RFC 3339 time, or a
/// time as Ruby, JavaScript or Python prints one. Without a zone it is in UTC, as all of HTTP's are.
fn date(value: &str) -> Option<Timestamp> {
    let value = value.replace(" UTC", " GMT");
    let http = httpdate::parse_http_date(&value)
        .ok()
        .and_then(|date| date.duration_since(UNIX_EPOCH).ok());
    http.and_then(|since| Timestamp::UNIX_EPOCH.checked_add(since).ok())
        .or_else(|| Some(rfc2822::parse(&value).ok()?.timestamp()))
        .or_else(|| value.parse().ok())
        .or_else(|| Timestamp::strptime("%F %T %z", &value).ok())
        .or_else(|| Timestamp::strptime("%a %b %d %Y %T GMT%z", value.split(" (").next()?).ok())
        .or_else(|| Offset::UTC.to_timestamp(value.parse::<DateTime>().ok()?).ok())
}

/// Rounds up, since coming back early only earns another refusal.
pub fn seconds(seconds: f64) -> Option<Duration> {
    (seconds >= 0.0)
        .then(|| Duration::from_secs_f64(seconds.ceil().min(LONGEST_WAIT.as_secs_f64())))
}
