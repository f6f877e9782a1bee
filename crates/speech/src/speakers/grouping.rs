//! Gathering stretches into people.

use std::collections::BTreeMap;

use super::{Stretch, Voiceprint};

/// Taken off a likeness where the turn model heard two different voices. This is what tells
/// similar voices apart, and it makes the exact threshold matter less.
const HEARD_APART: f32 = 0.2;
/// Shorter stretches are given to a person, but do not shape one.
const TELLING: f32 = 1.0;
/// A group with less speech than this is a stray, not a person.
const LEAST_SPEECH: f32 = 2.0;

#[derive(Clone)]
pub(super) struct Group {
    /// Not normalised, so that the likeness of two groups is the mean over their pairs.
    mean: Voiceprint,
    pub seconds: f32,
    /// For each window that it was heard in, a bit for each of that window's voices.
    sources: BTreeMap<usize, u8>,
}

impl Group {
    pub fn of(stretch: &Stretch) -> Option<Self> {
        let (window, voice) = stretch.source;
        let mean = stretch.print.clone()?;
        Some(Self { mean, seconds: stretch.seconds, sources: [(window, 1 << voice)].into() })
    }

    pub fn print(&self) -> Voiceprint {
        self.mean.clone().normalised()
    }

    pub fn is_telling(&self) -> bool {
        self.seconds >= TELLING
    }

    pub fn affinity(&self, other: &Self) -> f32 {
        let (few, many) =
            if self.sources.len() < other.sources.len() { (self, other) } else { (other, self) };
        let apart = |(window, voices): &(&usize, &u8)| {
            many.sources.get(window).is_some_and(|theirs| theirs & **voices == 0)
        };
        let share = few.sources.iter().filter(apart).count() as f32 / few.sources.len() as f32;
        self.mean.likeness(&other.mean) - HEARD_APART * share
    }

    pub fn absorb(&mut self, other: Self) {
        self.seconds += other.seconds;
        let share = other.seconds / self.seconds;
        self.mean
            .0
            .iter_mut()
            .zip(other.mean.0)
            .for_each(|(own, theirs)| *own += share * (theirs - *own));
        other
            .sources
            .into_iter()
            .for_each(|(window, voices)| *self.sources.entry(window).or_default() |= voices);
    }
}

/// The people in a recording, the most talkative first: `count` of them, if that is given.
pub(super) fn gather(stretches: &[Stretch], same_voice: f32, count: Option<usize>) -> Vec<Group> {
    let all: Vec<_> = stretches.iter().filter_map(Group::of).filter(Group::is_telling).collect();
    let mut people = merge(all.clone(), same_voice, 1);
    // Strays go first, or with a count they would take the places of real people.
    people.truncate(people.iter().filter(|group| group.seconds >= LEAST_SPEECH).count().max(1));
    match count {
        Some(count) if count <= people.len() => merge(people, f32::MIN, count),
        Some(count) => merge(all, same_voice, count).into_iter().take(count).collect(),
        None => people,
    }
}

/// Merges the most alike groups until none are more alike than `floor`, or `fewest` are left.
fn merge(groups: Vec<Group>, floor: f32, fewest: usize) -> Vec<Group> {
    let mut groups: Vec<_> = groups.into_iter().map(Some).collect();
    // Each group's best partner. A merge can only lower a likeness, so a stale one is an upper
    // bound, and is worked out again only when it comes to the top.
    let partner = |groups: &[Option<Group>], index: usize| {
        let own = groups[index].as_ref()?;
        let others = groups.iter().enumerate().filter(|(other, _)| *other != index);
        others
            .filter_map(|(other, group)| Some((own.affinity(group.as_ref()?), other)))
            .max_by(|a, b| a.0.total_cmp(&b.0))
    };
    let mut partners: Vec<_> = (0..groups.len()).map(|index| partner(&groups, index)).collect();
    let mut left = groups.len();
    while let Some((index, (affinity, other))) = partners
        .iter()
        .enumerate()
        .filter_map(|(index, best)| Some((index, (*best)?)))
        .max_by(|a, b| a.1.0.total_cmp(&b.1.0))
    {
        let current =
            groups[index].as_ref().zip(groups[other].as_ref()).map(|(a, b)| a.affinity(b));
        if current.is_some_and(|current| current >= affinity) {
            if left <= fewest || affinity < floor {
                break;
            }
            let absorbed = groups[other].take();
            groups[index]
                .iter_mut()
                .zip(absorbed)
                .for_each(|(group, absorbed)| group.absorb(absorbed));
            (partners[other], left) = (None, left - 1);
        }
        partners[index] = partner(&groups, index);
    }
    let mut people: Vec<_> = groups.into_iter().flatten().collect();
    people.sort_by(|a, b| b.seconds.total_cmp(&a.seconds));
    people
}

/// Which person each of one window's stretches belongs to. They come longest first, and a short
/// one leans on what the turn model said about it and the longer ones.
pub(super) fn assign(window: &[Stretch], people: &[Voiceprint]) -> Vec<usize> {
    let mut chosen = Vec::new();
    for stretch in window {
        let score = |(person, print): (usize, &Voiceprint)| {
            let earlier = window.iter().zip(&chosen).find(|(_, chosen)| **chosen == person);
            let lean = earlier.map_or(0.0, |(other, _)| {
                if other.source == stretch.source { HEARD_APART / 2.0 } else { -HEARD_APART }
            });
            lean + stretch.print.as_ref().map_or(0.0, |own| own.likeness(print))
        };
        let scores: Vec<_> = people.iter().enumerate().map(score).collect();
        chosen.push(crate::best(&scores));
    }
    chosen
}

#[cfg(test)]
mod tests {
    use super::*;

    fn stretch(window: usize, voice: usize, angle: f32) -> Stretch {
        let print = Some(Voiceprint(vec![angle.cos(), angle.sin()]));
        Stretch { source: (window, voice), spans: Vec::new(), print, seconds: 3.0 }
    }

    #[test]
    fn alike_voices_are_one_person_unless_they_were_heard_apart() {
        let count = |second_window| {
            gather(&[stretch(0, 0, 0.0), stretch(second_window, 1, 0.8)], 0.6, None).len()
        };
        assert_eq!((count(1), count(0)), (1, 2));
    }

    #[test]
    fn a_given_count_overrules_the_threshold_both_ways() {
        let angles = [0.0, 0.05, 0.6, 0.65, 3.0, 3.05];
        let stretches: Vec<_> =
            angles.iter().enumerate().map(|(window, angle)| stretch(window, 0, *angle)).collect();
        let found = [None, Some(1), Some(3)].map(|count| gather(&stretches, 0.6, count).len());
        assert_eq!(found, [2, 1, 3]);
        let people: Vec<_> = gather(&stretches, 0.6, Some(3)).iter().map(Group::print).collect();
        let person = |index: usize| assign(&stretches[index..=index], &people)[0];
        assert!(person(0) == person(1) && person(2) == person(3) && person(0) != person(2));
    }
}
