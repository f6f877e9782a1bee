//! Whether a whole call fits, in the wizard and at the start of a call.

use crate::prelude::*;

#[component]
pub fn CapacityReport(capacity: Signal<Capacity>) -> impl IntoView {
    move || {
        let now = capacity.get();
        let (tone, word) = match now.status {
            CapacityStatus::Ok if now.partial => ("", "Partial"),
            CapacityStatus::Ok => ("tone-green", "Fits"),
            CapacityStatus::Thin => ("tone-yellow", "Thin"),
            CapacityStatus::OverBudget => ("tone-red", "Over budget"),
        };
        let figures = (!now.parts.is_empty()).then(|| {
            format!(
                "As set up now: {:.2} of {:.2} cores, and {} of {} of memory.",
                now.cores,
                now.core_budget,
                byte_size(now.bytes),
                byte_size(now.byte_limit)
            )
        });
        let lines = figures
            .into_iter()
            .chain(now.reasons.clone())
            .chain(now.annotations.clone())
            .chain(now.not_modelled.iter().map(Error::to_string));
        view! {
            <div class="row spread"><b>{now.summary()}</b><span class=format!("tag {tone}")>{word}</span></div>
            <p class="detail">{lines.collect::<Vec<_>>().join("\n")}</p>
        }
    }
}

/// Warns at the start of a call that does not fit. Recording has begun either way.
#[component]
pub fn Admission() -> impl IntoView {
    let (app, answered) = (app(), RwSignal::new(false));
    let verdict = Memo::new(move |_| {
        app.call
            .get()?
            .admission
            .filter(|capacity| capacity.status != CapacityStatus::Ok && !answered.get())
    });
    move || {
        verdict.get().map(|capacity| {
        let offer = |(index, relief): (usize, &Relief)| {
            let relief_so_far = capacity.relief[..=index].to_vec();
            let label = if index == 0 { relief.label().into() } else { format!("Also {}", relief.label().to_lowercase()) };
            view! { <Button kind="small" label on_click=move |_| { app.run(Relieve { relief: relief_so_far.clone() }); answered.set(true); } /> }
        };
        let offers = capacity.relief.iter().enumerate().map(offer).collect_view();
        view! {
            <div class="notices admission">
                <Problem error=Error::new(ErrorCode::Busy, capacity.summary()).remedy(capacity.reasons.join(" "))>
                    <div class="row wrap">{offers}<Button kind="small" label="Carry on anyway" on_click=move |_| answered.set(true) /></div>
                </Problem>
            </div>
        }
    })
    }
}
