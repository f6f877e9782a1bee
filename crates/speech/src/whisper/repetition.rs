//! Whisper sometimes falls into repeating a phrase until it runs out of room.

/// If the tokens end in a loop, their length up to the end of its first round.
///
/// People repeat themselves too ("no, no, no"), so a short phrase must come round more often.
pub(super) fn length_before_loop(tokens: &[usize]) -> Option<usize> {
    (1..=tokens.len() / 2).find_map(|period| {
        let rounds = match period {
            ..12 => 16_usize.div_ceil(period).max(3),
            _ => 2,
        };
        let start = tokens.len().checked_sub(period * rounds)?;
        (tokens[start..tokens.len() - period] == tokens[start + period..]).then_some(start + period)
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_loop_is_cut_to_one_round_and_emphasis_is_left_alone() {
        let after_opening =
            |phrase: &[usize], times| [&[90, 91], &phrase.repeat(times)[..]].concat();
        assert_eq!(length_before_loop(&after_opening(&[1, 2, 3, 4, 5, 6], 3)), Some(8));
        assert_eq!(length_before_loop(&after_opening(&[7], 16)), Some(3));
        assert_eq!(length_before_loop(&after_opening(&[1, 2], 4)), None);
        assert_eq!(length_before_loop(&after_opening(&[1, 2, 3, 4, 5, 6], 2)), None);
    }
}
