//! A bar for each agent and speech part: its time against its budget.

use std::collections::BTreeMap;

use crate::prelude::*;
use crate::settings::LocalOptions;

#[component]
pub fn Verdicts(
    now: Memo<FitReport>,
    report: Remote<FitReport>,
    load: RwSignal<Option<f64>>,
) -> impl IntoView {
    let contention = move || load.get().unwrap_or(now.read().contention);
    let (speech, text) = (Memo::new(move |_| now.read().speech.clone()), move || {
        now.get().text.into_iter().map(|model| model.model_id).collect::<Vec<_>>()
    });
    view! {
        <div class="panel">
            <Setting name="Assumed load" hint="How much slower everything runs beside a video call and your other programs.">
                <input type="range" aria-label="Assumed load" min="1" max="3" step="0.1" prop:value=contention on:input=move |event| load.set(event_target_value(&event).parse().ok()) />
                <b class="number">{move || format!("{:.1}×", contention())}</b>
            </Setting>
        </div>
        <For each=text key=String::clone children=move |model_id| view! { <TextModel model_id now report /> } />
        <section class="panel section verdicts" aria-label="Speech">
            <h3>"Speech"</h3>
            {move || speech.get().into_iter().map(speech_row).collect_view()}
            <Show when=move || speech.read().is_empty()><p class="hint">"No speech model was installed when the test ran."</p></Show>
        </section>
        <details class="panel"><summary>"What can run locally"</summary><LocalOptions /></details>
    }
}

#[component]
fn Gauge(
    #[prop(into)] name: String,
    #[prop(into)] share: Signal<f64>,
    #[prop(into)] verdict: Signal<Verdict>,
    #[prop(into)] recommended: Signal<bool>,
    children: Children,
) -> impl IntoView {
    view! {
        <div class=move || format!("gauge tone-{}", verdict.get())>
            <span class="row">{name.clone()}<Show when=move || recommended.get()><span class="tag tone-signal">"Recommended"</span></Show></span>
            <Bar kind="meter" label=name value=Signal::derive(move || share.get().min(1.0) as f32) />
            <span class="row end figures">{children()}</span>
            <span class="kind">{move || verdict.get().label()}</span>
        </div>
    }
}

fn staleness(note: &str) -> Option<impl IntoView + use<>> {
    (!note.is_empty()).then(|| view! { <Problem error=Error::new(ErrorCode::SetupRequired, note).remedy("Run the test again.") calm=true /> })
}

fn speech_row(Judged { name, note, result, .. }: Judged<SpeechFit>) -> impl IntoView {
    let row = match result {
        Err(error) => view! { <Problem error=Error { message: format!("{name} failed. {}", error.message), ..error } /> }.into_any(),
        Ok(fit) => {
            let delay = fit.delay_seconds.map(|seconds| format!(", {seconds:.1} s late")).unwrap_or_default();
            view! { <Gauge name share={fit.effective / fit.limit} verdict=fit.verdict recommended=fit.recommended>{format!("{:.2} of real time{delay}", fit.effective)}</Gauge> }.into_any()
        }
    };
    (row, staleness(&note))
}

#[component]
fn TextModel(model_id: String, now: Memo<FitReport>, report: Remote<FitReport>) -> impl IntoView {
    let (model_id, set_budgets) = (StoredValue::new(model_id), report.changer());
    let model = Memo::new(move |_| {
        now.read().text.iter().find(|model| model.model_id == *model_id.read_value()).cloned()
    });
    let fit = Memo::new(move |_| model.get()?.result.ok());
    let save = move |budgets| set_budgets(SetBudgets { model_id: model_id.get_value(), budgets });
    let row = move |first_seen: RoleFit| {
        let (agent, live) = (first_seen.agent, first_seen.recommended_budget.is_some());
        let role = Memo::new(move |_| {
            fit.get()
                .and_then(|fit| fit.roles.into_iter().find(|role| role.agent == agent))
                .unwrap_or_else(|| first_seen.clone())
        });
        let budget = match live {
            true => view! { <TextField label=format!("Budget of {}", agent.name()) attr:size="3" value=Signal::derive(move || role.read().budget.to_string()) on_change=move |seconds: String| save([(agent, seconds.trim().parse().unwrap_or(0))].into()) /> }.into_any(),
            false => view! { <span>{move || role.read().budget}</span> }.into_any(),
        };
        view! {
            <Gauge name=if live { agent.name() } else { "Briefing" } share=Signal::derive(move || role.with(|role| role.effective_seconds / f64::from(role.budget))) verdict=Signal::derive(move || role.read().verdict) recommended=Signal::derive(move || role.with(|role| role.fastest || role.largest))>
                {move || format!("{:.1} s of ", role.read().effective_seconds)}{budget}" s"
            </Gauge>
        }
    };
    // The three briefing agents share one timing, so one row stands for them.
    let roles = move || {
        fit.get()
            .into_iter()
            .flat_map(|fit| fit.roles)
            .filter(|role| role.recommended_budget.is_some() || role.agent == Agent::BriefArbiter)
            .collect::<Vec<_>>()
    };
    let recommended = Memo::new(move |_| {
        roles()
            .into_iter()
            .filter_map(|role| {
                Some((
                    role.agent,
                    role.recommended_budget.filter(|seconds| *seconds != role.budget)?,
                ))
            })
            .collect::<BTreeMap<_, _>>()
    });
    let remarks = move || {
        fit.get().map(|fit| {
            let too_slow = fit.roles.iter().any(|role| {
                role.recommended_budget.is_some_and(|budget| role.effective_seconds > budget.into())
            });
            let remarks = [
                (too_slow, " Past 180 s an agent is no longer live: try a lighter model."),
                (!fit.valid_replies, " Its replies did not have the shape that was asked for."),
            ];
            let remarks: String =
                remarks.iter().filter(|(applies, _)| *applies).map(|(_, remark)| *remark).collect();
            format!(
                "The briefing of an hour's meeting would take about {}.{remarks}",
                counted((fit.hour_briefing_seconds / 60.0).ceil() as usize, "minute")
            )
        })
    };
    let header = move || {
        model.get().map(|Judged { name, usable_for, note, result, .. }| view! {
        <h3>{name}</h3>
        {usable_for.iter().map(|capability| view! { <p class="hint">"Usable for: "{capability.services()}</p> }).collect_view()}
        {staleness(&note)}
        {result.err().map(|error| view! { <Problem error /> })}
    })
    };
    view! {
        <section class="panel section verdicts">
            {header}
            <For each=roles key=|role| role.agent children=row />
            <div class="row spread">
                <p class="hint">{remarks}</p>
                <Show when=move || !recommended.read().is_empty()><Button kind="small" label="Apply recommended budgets" on_click=move |_| save(recommended.get_untracked()) /></Show>
            </div>
        </section>
    }
}
