//! Keeps a forgotten recording from running all night.

/// How long the question waits for an answer, in seconds.
const GRACE: f64 = 120.0;

#[derive(Debug, PartialEq)]
pub(super) enum Verdict {
    Fine,
    /// The call ends at this many seconds.
    Ask(f64),
    Stop,
}

/// `sign_of_life` is when someone last spoke, or the user last said to go on.
pub(super) fn judge(now: f64, sign_of_life: f64, silence_minutes: u32) -> Verdict {
    let asked_at = sign_of_life + 60.0 * f64::from(silence_minutes);
    match now - asked_at {
        _ if silence_minutes == 0 => Verdict::Fine,
        ..0.0 => Verdict::Fine,
        ..GRACE => Verdict::Ask(asked_at + GRACE),
        _ => Verdict::Stop,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn it_asks_first_and_stops_two_minutes_later_unless_switched_off() {
        assert_eq!(
            [629.0, 631.0, 751.0].map(|now| judge(now, 30.0, 10)),
            [Verdict::Fine, Verdict::Ask(750.0), Verdict::Stop]
        );
        assert_eq!(judge(1e6, 0.0, 0), Verdict::Fine);
    }
}
