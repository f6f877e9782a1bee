//! What models were used, what that cost, and what left this machine.

use crate::prelude::*;

#[component]
pub fn UsageReport(meeting_id: Option<Id>) -> impl IntoView {
    Remote::new(move || GetUsage { meeting_id }).view(|usage: Usage| {
        let caveat = if usage.unpriced { " Models without a known price, such as your own, are left out." } else { "" };
        view! {
            <section class="panel setting">
                <div><b>"Cost"</b><p>{format!("Estimated at {} list prices.{caveat}", usage.rates_as_of)}</p></div>
                <span class="figure">{dollars(Some(usage.cost))}</span>
            </section>
            {transfers(usage.transfers)}
            {lines("By agent or feature", usage.by_source)}
            {lines("By model", usage.by_model)}
        }
    })
}

fn lines(title: &'static str, lines: Vec<UsageLine>) -> Option<impl IntoView> {
    let row = |UsageLine { name, requests, quantities: used, cost }| {
        let audio = if used.audio_seconds > 0.0 { clock(used.audio_seconds) } else { "-".into() };
        let figures = [requests, used.input_tokens, used.cached_tokens, used.output_tokens]
            .map(|count| count.to_string());
        view! { <tr><td>{name}</td>{figures.into_iter().chain([audio, dollars(cost)]).map(|figure| view! { <td class="number">{figure}</td> }).collect_view()}</tr> }
    };
    let headings = ["Requests", "Tokens in", "Cached", "Tokens out", "Audio", "Cost"]
        .map(|heading| view! { <th class="number">{heading}</th> });
    (!lines.is_empty()).then(|| {
        view! {
            <div class="panel"><table>
                <thead><tr><th>{title}</th>{headings}</tr></thead>
                <tbody>{lines.into_iter().map(row).collect_view()}</tbody>
            </table></div>
        }
    })
}

fn transfers(transfers: Vec<Transfer>) -> impl IntoView {
    let verdict = match transfers.iter().map(|transfer| transfer.location).max() {
        None => "Nothing. No audio or text was sent anywhere.",
        Some(Location::Device) => "Nothing. It went only to programs on this machine.",
        Some(Location::OnPrem) => "Only to servers on your own network.",
        Some(Location::Cloud) => "Some went outside your network.",
    };
    let row = |Transfer { destination, location, source, bytes }| {
        view! {
            <tr><td>{destination}</td><td>{location.label()}</td><td>{source_name(&source)}</td><td class="number">{byte_size(bytes)}</td></tr>
        }
    };
    view! {
        <section class="panel">
            <div class="setting"><div><b>"What left this machine"</b><p>{verdict}</p></div></div>
            {(!transfers.is_empty()).then(|| view! {
                <table>
                    <thead><tr><th>"Destination"</th><th>"Where"</th><th>"For"</th><th class="number">"Sent"</th></tr></thead>
                    <tbody>{transfers.into_iter().map(row).collect_view()}</tbody>
                </table>
            })}
        </section>
    }
}
