//! Gives each word of a line to a voice, and cuts the line where the voice changes.

use std::ops::Range;

use sotto_protocol::Entry;
use sotto_speech::Turn;
use sotto_store::Line;

/// What a change of speaker costs, in seconds of words given to the wrong one. Turns and word
/// times are both a little off, and people mostly take over at the end of a sentence.
const CHANGE_AFTER_SENTENCE: f64 = 0.1;
const CHANGE_WITHIN_SENTENCE: f64 = 0.5;
const LONGEST_WORD: f64 = 0.6;

fn overlap(a: &Range<f64>, b: &Range<f64>) -> f64 {
    (a.end.min(b.end) - a.start.max(b.start)).max(0.0)
}

/// Each word, with the space after it and its time. Unknown times are guessed from its letters.
fn timed_words(line: &Line) -> Vec<(&str, Range<f64>)> {
    let Entry { start, end, text, .. } = &line.entry;
    let words: Vec<_> = text.split_inclusive([' ', '。', '？', '！']).collect();
    let known = line.word_offsets.len() == words.len();
    let mut letters = 0;
    let mut starts: Vec<f64> = words
        .iter()
        .enumerate()
        .map(|(index, word)| {
            let before = letters as f64;
            letters += word.len();
            start
                + if known {
                    f64::from(line.word_offsets[index]) / 100.0
                } else {
                    (end - start) * before / text.len() as f64
                }
        })
        .collect();
    starts.push(*end);
    let longest = if known { LONGEST_WORD } else { f64::MAX };
    words
        .into_iter()
        .zip(starts.windows(2))
        .map(|(word, pair)| (word, pair[0]..pair[1].min(pair[0] + longest)))
        .collect()
}

/// The likeliest voice for each word.
fn choose_voices(words: &[(&str, Range<f64>)], turns: &[&Turn], may_change: bool) -> Vec<usize> {
    let mut paths: Vec<(usize, f64, Vec<usize>)> = Vec::new();
    for turn in turns {
        if paths.iter().all(|path| path.0 != turn.voice) {
            paths.push((turn.voice, 0.0, Vec::new()));
        }
    }
    let best = |paths: &[(usize, f64, Vec<usize>)]| {
        paths.iter().max_by(|a, b| a.1.total_cmp(&b.1)).cloned().unwrap_or_default()
    };
    let mut change = f64::MAX;
    for (word, time) in words {
        let (_, leading, its_voices) = best(&paths);
        for (voice, score, voices) in &mut paths {
            if may_change && leading - change > *score {
                (*score, *voices) = (leading - change, its_voices.clone());
            }
            *score += turns
                .iter()
                .filter(|turn| turn.voice == *voice)
                .map(|turn| overlap(&turn.seconds, time))
                .sum::<f64>();
            voices.push(*voice);
        }
        let ends_sentence = word.trim_end().ends_with(['.', '?', '!', '。', '？', '！']);
        change = if ends_sentence { CHANGE_AFTER_SENTENCE } else { CHANGE_WITHIN_SENTENCE };
    }
    best(&paths).2
}

/// The line in pieces, each with its voice. The first keeps the line's id. A line that the user
/// has touched stays whole, and one that no turn comes near gives no pieces.
pub(crate) fn by_voice(line: &Line, turns: &[Turn]) -> Vec<(usize, Line)> {
    let whole = line.entry.start..line.entry.end;
    let reach = whole.start - 0.5..whole.end + 0.5;
    let turns: Vec<_> = turns.iter().filter(|turn| overlap(&turn.seconds, &reach) > 0.0).collect();
    let words = timed_words(line);
    let voices = choose_voices(&words, &turns, !line.edited && !line.placed);
    let runs: Vec<_> = voices.chunk_by(|a, b| a == b).collect();
    if let [only] = runs[..] {
        return vec![(only[0], line.clone())];
    }
    let mut next = 0;
    let piece = |run: &[usize]| {
        let (own, is_first) = (next..next + run.len(), next == 0);
        next = own.end;
        let start = if is_first {
            whole.start
        } else {
            words[own.start].1.start.clamp(whole.start, whole.end)
        };
        let end = if next == words.len() {
            whole.end
        } else {
            words[own.end - 1].1.end.clamp(start, whole.end)
        };
        let text: String = words[own.clone()].iter().map(|(word, _)| *word).collect();
        let mut piece =
            Line::new(line.entry.track, line.entry.speaker_id, start..end, text.trim().into());
        let shift = ((start - whole.start) * 100.0).round() as i32;
        piece.word_offsets = line
            .word_offsets
            .get(own)
            .unwrap_or_default()
            .iter()
            .map(|offset| offset - shift)
            .collect();
        piece.entry.id = if is_first { line.entry.id } else { 0 };
        (run[0], piece)
    };
    runs.into_iter().map(piece).collect()
}

#[cfg(test)]
mod tests {
    use sotto_protocol::Track;

    use super::*;

    fn pieces(line: &Line, turns: &[(f64, f64, usize)]) -> Vec<(usize, String)> {
        let turns: Vec<_> =
            turns.iter().map(|&(start, end, voice)| Turn { seconds: start..end, voice }).collect();
        by_voice(line, &turns).into_iter().map(|(voice, piece)| (voice, piece.entry.text)).collect()
    }

    fn line(text: &str) -> Line {
        Line::new(Track::System, 1, 10.0..14.0, text.into())
    }

    #[test]
    fn a_change_near_the_end_of_a_sentence_is_moved_to_it() {
        let timed = Line {
            word_offsets: (0..8).map(|word| 50 * word).collect(),
            ..line("Can you do March? Yes we can, easily.")
        };
        let wanted = [(4, "Can you do March?".to_owned()), (7, "Yes we can, easily.".to_owned())];
        assert_eq!(pieces(&timed, &[(10.0, 11.6, 4), (11.6, 14.0, 7)]), wanted);
        assert_eq!(pieces(&line(&timed.entry.text), &[(10.0, 12.1, 4), (12.1, 14.0, 7)]), wanted);
        assert_eq!(
            pieces(&line("三月可以吗？当然可以的。"), &[(10.0, 12.0, 0), (12.0, 14.0, 1)]).len(),
            2
        );
    }

    #[test]
    fn a_murmur_over_someone_takes_none_of_their_words_and_an_edited_line_stays_whole() {
        let said = line("We opened two new depots last spring.");
        assert_eq!(pieces(&said, &[(10.0, 14.0, 0), (11.0, 12.5, 1)]).len(), 1);
        assert_eq!(
            pieces(&Line { edited: true, ..said.clone() }, &[(10.0, 11.5, 0), (11.5, 14.0, 1)])[0],
            (1, said.entry.text.clone())
        );
        assert_eq!(pieces(&said, &[(0.0, 5.0, 0)]), []);
    }
}
