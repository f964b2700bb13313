//! Timestamps: RFC 3339 in files, milliseconds since 1970 in code.

use time::OffsetDateTime;
use time::format_description::well_known::Rfc3339;

/// UTC to the second, as in `2026-06-26T12:00:00Z`.
pub fn format(ms: i64) -> String {
    let at = OffsetDateTime::from_unix_timestamp(ms.div_euclid(1000)).unwrap_or(OffsetDateTime::UNIX_EPOCH);
    let ((year, month, day), (hour, minute, second)) = (at.to_calendar_date(), at.to_hms());
    format!("{year:04}-{:02}-{day:02}T{hour:02}:{minute:02}:{second:02}Z", u8::from(month))
}

/// Reads RFC 3339. A bare date, or a time with no offset, is taken as UTC.
pub fn parse(text: &str) -> Option<i64> {
    // `date +%z` writes its offset with no colon.
    if let [.., b'+' | b'-', _, _, b'0'..=b'9', b'0'..=b'9'] = text.as_bytes() {
        let (hours, minutes) = text.split_at(text.len() - 2);
        return parse(&format!("{hours}:{minutes}"));
    }
    let read = |suffix: &&str| OffsetDateTime::parse(&format!("{}{suffix}", text.trim()), &Rfc3339).ok();
    let at = ["", "Z", "T00:00:00Z"].iter().find_map(read)?;
    Some(at.unix_timestamp() * 1000 + i64::from(at.millisecond()))
}

#[test]
fn reads_what_it_writes() {
    assert_eq!(format(parse("2026-06-26T14:00:00.250+02:00").unwrap()), "2026-06-26T12:00:00Z");
    assert_eq!(parse("1970-01-02"), Some(86_400_000));
    assert_eq!(parse("1970-01-01T02:00:00+0200"), Some(0));
    assert_eq!(parse("yesterday"), None);
}
