//! Laying out a prompt so that a server's prefix cache can reuse it: fixed instructions, then
//! slow-changing context, then the transcript, then whatever changes with each run.

use sotto_protocol::*;

use crate::scene::Scene;

const GROUND_RULES: &str = include_str!("../prompts/ground_rules.txt");
const CONTEXT_PLACEHOLDER: &str = "{meeting_context}";
pub(crate) const OMITTED: &str = "[… left out for length]";
/// With less room than this beside the instructions, a model could read nothing useful.
const LEAST_ROOM: usize = 1000;
/// Kept free for headings, marks and a corrective retry.
const SLACK: usize = 700;

/// A titled block of lines; nothing if there are none.
pub(crate) fn block(title: &str, lines: impl IntoIterator<Item = String>) -> String {
    let lines: Vec<_> = lines.into_iter().collect();
    if lines.is_empty() { String::new() } else { format!("{title}:\n{}\n\n", lines.join("\n")) }
}

/// On one line, so that no text can pose as another line of the prompt.
pub(crate) fn flat(text: &str) -> String {
    text.split_whitespace().collect::<Vec<_>>().join(" ")
}

/// The last of `lines` that fit in `budget` bytes, in order, after a mark if any are left out.
pub(crate) fn newest_within(mut lines: Vec<String>, budget: usize) -> Vec<String> {
    let mut used = 0;
    let fits = |line: &&String| {
        used += line.len() + 1;
        used <= budget
    };
    let dropped = lines.len() - lines.iter().rev().take_while(fits).count();
    if dropped > 0 {
        lines.splice(..dropped, [OMITTED.to_owned()]);
    }
    lines
}

/// The start of `text` within `budget` bytes, cut at a line break where there is one, and marked.
pub(crate) fn opening_within(text: &str, budget: usize) -> String {
    if text.len() <= budget {
        return text.to_owned();
    }
    let head = &text[..text.floor_char_boundary(budget.saturating_sub(OMITTED.len() + 3))];
    let whole_lines =
        head.rfind('\n').filter(|end| *end > head.len() / 2).map_or(head, |end| &head[..end]);
    format!("{whole_lines}\n{OMITTED}\n\n")
}

pub(crate) struct Prompt {
    system: String,
    /// Changes rarely.
    pub context: String,
    pub heading: &'static str,
    /// Grows at its end. This is the part that is split when it does not fit.
    pub lines: Vec<String>,
    /// Changes with each run.
    pub recent: String,
    pub closing: String,
}

/// A prompt that fits its model: each message is one request.
pub(crate) struct Fitted {
    pub system: String,
    pub messages: Vec<String>,
}

impl Prompt {
    /// `instructions` is the part that users may edit; `reply` describes the JSON wanted.
    pub fn new(scene: &Scene, instructions: &str, reply: &str, closing: &str) -> Self {
        let (instructions, meeting) = (instructions.trim(), scene.meeting_context());
        let (task, context) = match instructions.strip_suffix(CONTEXT_PLACEHOLDER) {
            Some(task) => (task.trim_end().to_owned(), meeting),
            None if instructions.contains(CONTEXT_PLACEHOLDER) => {
                (instructions.replace(CONTEXT_PLACEHOLDER, meeting.trim()), String::new())
            }
            None => (meeting + instructions, String::new()),
        };
        let system = format!("{task}\n\n{GROUND_RULES}\n{}", reply.trim_end());
        Self {
            system,
            context,
            heading: "Transcript",
            lines: Vec::new(),
            recent: String::new(),
            closing: closing.into(),
        }
    }

    /// One prompt, or several that between them hold every line.
    pub fn split(mut self, room: usize) -> Result<Fitted> {
        let budget = self.make_room(room)?;
        let (mut parts, mut used) = (vec![Vec::new()], 0);
        for line in self.lines.iter().flat_map(|line| pieces(line, budget - 1)) {
            if used + line.len() + 1 > budget {
                parts.push(Vec::new());
                used = 0;
            }
            used += line.len() + 1;
            parts.last_mut().expect("starts with one").push(line.to_owned());
        }
        let count = parts.len();
        let title = |number| {
            if count == 1 {
                self.heading.to_owned()
            } else {
                format!("{} (part {number} of {count})", self.heading)
            }
        };
        let messages = parts
            .into_iter()
            .zip(1..)
            .map(|(lines, number)| self.message(&title(number), lines))
            .collect();
        Ok(Fitted { system: self.system, messages })
    }

    /// One prompt with the newest lines that fit.
    pub fn trimmed(mut self, room: usize) -> Result<Fitted> {
        let budget = self.make_room(room)?;
        let lines = newest_within(std::mem::take(&mut self.lines), budget);
        let message = self.message(self.heading, lines);
        Ok(Fitted { system: self.system, messages: vec![message] })
    }

    fn message(&self, title: &str, lines: Vec<String>) -> String {
        format!("{}{}{}{}", self.context, block(title, lines), self.recent, self.closing)
    }

    /// Shortens the other parts until the lines have half of the room, and gives what they have.
    fn make_room(&mut self, room: usize) -> Result<usize> {
        let free = room.saturating_sub(self.system.len() + self.closing.len() + SLACK);
        if free < LEAST_ROOM {
            return Err(Error::new(
                ErrorCode::TooLong,
                "The model's context is too small for this agent's instructions.",
            )
            .remedy("Give the server a context of 4,096 tokens or more, or shorten the prompt."));
        }
        let for_others =
            free - self.lines.iter().map(|line| line.len() + 1).sum::<usize>().clamp(100, free / 2);
        self.context =
            opening_within(&self.context, for_others - self.recent.len().min(for_others / 2));
        self.recent = opening_within(&self.recent, for_others.saturating_sub(self.context.len()));
        Ok(free.saturating_sub(self.context.len() + self.recent.len()).max(100))
    }
}

/// `text` in pieces of at most `size` bytes.
pub(crate) fn pieces(mut text: &str, size: usize) -> impl Iterator<Item = &str> {
    std::iter::from_fn(move || {
        let (piece, rest) = text.split_at(text.floor_char_boundary(size.max(4)));
        text = rest;
        (!piece.is_empty()).then_some(piece)
    })
}

/// The entries of the last `seconds`, reaching further back to any that is unread.
///
/// The start moves in steps of half the window, so that between steps each prompt begins with
/// the one before it.
pub(crate) fn window(
    entries: &[Entry],
    seconds: f64,
    is_unread: impl Fn(&Entry) -> bool,
) -> &[Entry] {
    let (newest, step) = (entries.iter().map(|entry| entry.end).fold(0.0, f64::max), seconds / 2.0);
    let from = ((newest - seconds) / step).floor() * step;
    let first = entries.iter().position(|entry| entry.end >= from || is_unread(entry));
    &entries[first.unwrap_or(entries.len())..]
}
