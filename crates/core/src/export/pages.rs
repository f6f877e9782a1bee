//! An outline as Markdown, plain text, a web page and a Word document.

use docx_rs::{Docx, LineSpacing, Paragraph, Run, Style, StyleType};

use super::outline::Block::{self, *};

/// On one line, and without control characters, which XML forbids and terminals obey.
pub(super) fn flat(text: &str) -> String {
    text.split(|letter: char| letter.is_whitespace() || letter.is_control())
        .filter(|word| !word.is_empty())
        .collect::<Vec<_>>()
        .join(" ")
}

fn joined(lead: String, rest: String) -> String {
    format!("{lead} {rest}").trim().to_owned()
}

pub(super) fn markdown(blocks: &[Block]) -> String {
    let escaped = |text: &str| {
        flat(text)
            .chars()
            .flat_map(|letter| {
                r"\`*_[]<>#|~$&=%".contains(letter).then_some('\\').into_iter().chain([letter])
            })
            .collect::<String>()
    };
    let line = |lead: &str, rest: &str| {
        joined(
            if lead.is_empty() { String::new() } else { format!("**{}**", escaped(lead)) },
            escaped(rest),
        )
    };
    let block = |block: &Block| match block {
        Title(text) => format!("# {}\n\n", escaped(text)),
        Heading(text) => format!("## {}\n\n", escaped(text)),
        Block::Paragraph(lead, rest) => format!("{}\n\n", line(lead, rest)),
        Item(lead, rest) => format!("- {}\n\n", line(lead, rest)),
        Quote(text) => format!("  > “{}”\n\n", escaped(text)),
    };
    blocks.iter().map(block).collect()
}

pub(super) fn text(blocks: &[Block]) -> String {
    let block = |block: &Block| match block {
        Title(text) => flat(text),
        Heading(text) => format!("\n{}\n", flat(text).to_uppercase()),
        Block::Paragraph(lead, rest) => joined(flat(lead), flat(rest)),
        Item(lead, rest) => format!("* {}", joined(flat(lead), flat(rest))),
        Quote(text) => format!("    “{}”", flat(text)),
    } + "\n";
    blocks.iter().map(block).collect()
}

pub(super) fn html(blocks: &[Block]) -> String {
    let escaped = |text: &str| html_escape::encode_text(&flat(text)).into_owned();
    let block = |block: &Block| match block {
        Title(text) => format!("<title>{0}</title>\n<h1>{0}</h1>\n", escaped(text)),
        Heading(text) => format!("<h2>{}</h2>\n", escaped(text)),
        Block::Paragraph(lead, rest) => {
            format!("<p dir=\"auto\"><b>{}</b> {}</p>\n", escaped(lead), escaped(rest))
        }
        Item(lead, rest) => {
            format!("<ul><li dir=\"auto\"><b>{}</b> {}</li></ul>\n", escaped(lead), escaped(rest))
        }
        Quote(text) => format!("<blockquote dir=\"auto\">{}</blockquote>\n", escaped(text)),
    };
    include_str!("page.html").to_owned() + &blocks.iter().map(block).collect::<String>()
}

pub(super) fn docx(blocks: &[Block]) -> Result<Vec<u8>, impl std::fmt::Display + use<>> {
    let run = |text: &str| Run::new().add_text(flat(text) + " ");
    let paragraph = |block: &Block| {
        let paragraph = Paragraph::new().line_spacing(LineSpacing::new().after(120));
        match block {
            Title(text) => paragraph.style("Heading1").add_run(run(text)),
            Heading(text) => paragraph.style("Heading2").add_run(run(text)),
            Block::Paragraph(lead, rest) => paragraph.add_run(run(lead).bold()).add_run(run(rest)),
            Item(lead, rest) => {
                paragraph.add_run(run("•")).add_run(run(lead).bold()).add_run(run(rest))
            }
            Quote(text) => paragraph
                .indent(Some(480), None, None, None)
                .add_run(run(&format!("“{text}”")).italic()),
        }
    };
    let heading = |level: usize, size| {
        Style::new(format!("Heading{level}"), StyleType::Paragraph)
            .name(format!("Heading {level}"))
            .size(size)
            .bold()
            .outline_lvl(level - 1)
    };
    let styled = Docx::new().default_size(22).add_style(heading(1, 40)).add_style(heading(2, 28));
    let mut file = std::io::Cursor::new(Vec::new());
    blocks
        .iter()
        .map(paragraph)
        .fold(styled, Docx::add_paragraph)
        .build()
        .pack(&mut file)
        .map(|_| file.into_inner())
}
