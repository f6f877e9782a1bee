use leptos::prelude::*;
use pulldown_cmark::{Event, Options, Parser, Tag};

const DEEPEST: usize = 16;

/// A model's Markdown, built as elements. Raw HTML stays text; links and images are only words.
#[component]
pub fn Markdown(text: String) -> impl IntoView {
    view! { <div class="prose">{build(&mut Parser::new_ext(&text, Options::ENABLE_TABLES), 0)}</div> }
}

/// The views up to the end of the current element.
fn build(events: &mut Parser, depth: usize) -> Vec<AnyView> {
    let (mut views, mut flattened) = (Vec::new(), 0);
    while let Some(event) = events.next() {
        match event {
            Event::Start(_) if depth >= DEEPEST => flattened += 1,
            Event::End(_) if flattened > 0 => flattened -= 1,
            Event::Start(tag) => views.push(element(&tag, build(events, depth + 1))),
            Event::End(_) => break,
            Event::Text(text) | Event::Html(text) | Event::InlineHtml(text) => {
                views.push(text.to_string().into_any())
            }
            Event::Code(code) => views.push(view! { <code>{code.to_string()}</code> }.into_any()),
            Event::SoftBreak | Event::HardBreak => views.push(view! { <br /> }.into_any()),
            _ => {}
        }
    }
    views
}

fn element(tag: &Tag, inside: Vec<AnyView>) -> AnyView {
    let name = match tag {
        Tag::Paragraph => "p",
        Tag::Heading { .. } => "h3",
        Tag::BlockQuote(_) => "blockquote",
        Tag::CodeBlock(_) => "pre",
        Tag::List(Some(_)) => "ol",
        Tag::List(None) => "ul",
        Tag::Item => "li",
        Tag::Emphasis => "em",
        Tag::Strong => "strong",
        Tag::Table(_) => "table",
        Tag::TableHead | Tag::TableRow => "tr",
        Tag::TableCell => "td",
        _ => "span",
    };
    leptos::html::custom(name).child(inside).into_any()
}
