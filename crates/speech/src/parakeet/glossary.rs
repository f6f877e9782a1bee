//! Lets the decoder spell a glossary term where the sound supports it nearly as well as what it
//! would have written. A term is tried whole on the side, so a failed try changes nothing.

use sotto_protocol::Result;

use super::decoder::{BLANK, Decoder, Hypothesis, JOINT_WIDTH, Scores};
use crate::best;

/// How much less likely than the decoder's own choices a term may be, in nats for each letter.
/// Short terms sound like many things, so their first letters earn nothing.
const ALLOWANCE: f32 = 1.6;
const FREE_LETTERS: usize = 2;
const MOST_ALLOWED: f32 = 14.0;
/// A term has no pause longer than this many frames inside it.
const LONGEST_PAUSE: usize = 6;

pub(crate) struct Term {
    spelling: String,
    /// For each byte of it, the tokens that could go on from there, with their lengths.
    continuations: Vec<Vec<(usize, usize)>>,
    allowance: f32,
}

impl Decoder {
    pub(super) fn prepare_term(&self, spelling: &str) -> Term {
        let folded = format!(" {}", spelling.to_lowercase());
        let from = |start: usize| {
            let pieces = (start + 1..=folded.len()).filter_map(|end| {
                Some((self.by_lower_case.get(folded.get(start..end)?)?, end - start))
            });
            pieces.flat_map(|(ids, length)| ids.iter().map(move |id| (*id, length))).collect()
        };
        let letters = spelling.chars().count().saturating_sub(FREE_LETTERS);
        Term {
            spelling: spelling.into(),
            continuations: (0..folded.len()).map(from).collect(),
            allowance: MOST_ALLOWED.min(ALLOWANCE * letters as f32),
        }
    }

    /// `hypothesis` with the best fitting term added, if one fits at the word that `scores` begin.
    pub(super) fn try_terms(
        &self,
        terms: &[Term],
        hypothesis: &Hypothesis,
        scores: &Scores,
        encoded: &[f32],
    ) -> Result<Option<Hypothesis>> {
        let mut fitting = Vec::new();
        for term in terms {
            fitting.extend(self.spell(term, hypothesis, scores, encoded)?);
        }
        Ok(fitting.into_iter().max_by(|a, b| a.0.total_cmp(&b.0)).map(|(_, spelt)| spelt))
    }

    /// With what is left of the term's allowance.
    fn spell(
        &self,
        term: &Term,
        before: &Hypothesis,
        first: &Scores,
        encoded: &[f32],
    ) -> Result<Option<(f32, Hypothesis)>> {
        let (mut spelt, mut left, mut done) = (None::<(Hypothesis, Scores)>, term.allowance, 0);
        while let Some(choices) = term.continuations.get(done) {
            let (hypothesis, scores) =
                spelt.as_ref().map_or((before, first), |(hypothesis, scores)| (hypothesis, scores));
            let may_wait = done > 0
                && hypothesis
                    .tokens
                    .last()
                    .is_some_and(|last| hypothesis.frame < last.frame + LONGEST_PAUSE);
            let choices = choices.iter().copied().chain(may_wait.then_some((BLANK, 0)));
            let Some((id, length)) =
                choices.max_by(|a, b| scores.tokens[a.0].total_cmp(&scores.tokens[b.0]))
            else {
                return Ok(None);
            };
            left -= scores.tokens[best(&scores.tokens)] - scores.tokens[id];
            // Most tries end here, at their first token, before any model has run.
            if left < if done == 0 { term.allowance / 2.0 } else { 0.0 } {
                return Ok(None);
            }
            let mut next = hypothesis.clone();
            self.take(&mut next, id, scores, false)?;
            done += length;
            let last_frame = encoded.len() / JOINT_WIDTH - 1;
            let scores = self.score(&next, &encoded[next.frame.min(last_frame) * JOINT_WIDTH..])?;
            spelt = Some((next, scores));
        }
        // If it cost nothing, the decoder writes it by itself, and knows its case better.
        let Some((mut hypothesis, next)) = spelt.filter(|_| left < term.allowance) else {
            return Ok(None);
        };
        let runs_on = self
            .pieces
            .get(best(&next.tokens))
            .is_some_and(|piece| piece.starts_with(char::is_alphanumeric));
        let first = before.tokens.len();
        hypothesis.tokens.truncate(first + 1);
        hypothesis.tokens[first].id = BLANK + hypothesis.terms.len();
        hypothesis.terms.push(format!(" {}", term.spelling));
        Ok((!runs_on).then_some((left, hypothesis)))
    }
}
