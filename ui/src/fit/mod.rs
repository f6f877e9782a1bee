//! The Local Fit wizard: from nothing to private agents that keep up.

mod capacity;
mod find;
mod verdicts;

pub use capacity::{Admission, CapacityReport};

use crate::prelude::*;
use crate::{ipc, time};

#[component]
fn Step(number: usize, title: &'static str, children: Children) -> impl IntoView {
    view! { <h2 class="step"><span>{number}</span>{title}</h2>{children()} }
}

/// Shows Local Fit's task while it runs.
#[component]
fn Task() -> impl IntoView {
    let app = app();
    let stage = Signal::derive(move || app.fit.get().map(|task| task.stage).unwrap_or_default());
    let share = Signal::derive(move || {
        app.fit.get().map_or(0.0, |task| task.step as f32 / task.total.max(1) as f32)
    });
    view! {
        <div class="setting">
            <Working text=stage />
            <div class="row"><Bar kind="progress" label="Local Fit" value=share /><Button kind="small" label="Cancel" on_click=move |_| app.run(CancelFit {}) /></div>
        </div>
    }
}

#[component]
pub fn FitWizard() -> impl IntoView {
    let (app, load, failure) = (app(), RwSignal::new(None), RwSignal::new(None));
    let busy = Memo::new(move |_| app.fit.read().is_some());
    let fetching = Memo::new(move |_| {
        app.fit.read().as_ref().is_some_and(|task| {
            task.stage.starts_with("Downloading") || task.stage.starts_with("Asking")
        })
    });
    let report = Remote::new(move || {
        busy.track();
        app.settings.track();
        GetFit { contention: load.get() }
    });
    let now = Memo::new(move |_| report.get().unwrap_or_default());
    let measure = move |clip: Clip| {
        failure.set(None);
        spawn_local(async move {
            let failed = ipc::call(MeasureFit { clip, contention: None }).await.err();
            failure.try_set(failed.filter(|error| error.code != ErrorCode::Cancelled));
        });
    };
    let from_file = move |_| {
        spawn_local(async move {
            ipc::pick(&AUDIO_TYPES)
                .await
                .pop()
                .into_iter()
                .for_each(|path| measure(Clip::File(path)))
        })
    };
    let machine = move || {
        let Machine { hardware, memory_bytes, free_disk_bytes, .. } = now.read().machine.clone();
        let facts = [
            ("Processor", hardware.processor),
            ("Cores", hardware.cores.to_string()),
            ("Memory", byte_size(memory_bytes)),
            ("Free disk", byte_size(free_disk_bytes)),
        ];
        facts.map(|(name, value)| view! { <div><small>{name}</small><b>{value}</b></div> })
    };
    let arriving =
        Memo::new(move |_| app.local_models.read().iter().any(|model| model.state.in_progress()));
    let last_run = Signal::derive(move || {
        match now.with(|now| (now.measured_at, now.incompatible)) {
        _ if arriving.get() => "The test can run once the speech models are installed.".into(),
        (Some(time), _) => format!("Last measured {}, {}. Close other programs first.", time::day(time).to_lowercase(), time::time_of_day(time)),
        (_, true) => "The stored test is from another version of Sotto, so it is not used.".into(),
        _ => "Times every model on this machine and your network. It measures speed, not quality.".into(),
    }
    });
    view! {
        {report.status()}
        <Step number=1 title="This machine"><div class="panel machine">{machine}</div></Step>
        <Step number=2 title="Find a text model">
            <find::FindModel busy />
            <Show when=move || fetching.get()><div class="panel"><Task /></div></Show>
        </Step>
        <Step number=3 title="Measure">
            <div class="panel">
                <Show when=move || !busy.get() || fetching.get() fallback=Task>
                    <Setting name="The test" hint=last_run><Button kind="primary" icon=icon::LuGauge label="Run the test" disabled=Signal::derive(move || busy.get() || arriving.get()) on_click=move |_| measure(Clip::BuiltIn) /></Setting>
                    <div class="setting"><p>
                        "Speech models are timed on a built-in clip. Or use your own speech: "
                        <button class="link" on:click=move |_| measure(Clip::Spoken)>"talk for ten seconds"</button>", or "
                        <button class="link" on:click=from_file>"choose a recording"</button>"."
                    </p></div>
                </Show>
                {move || failure.get().map(|error| view! { <Problem error /> })}
            </div>
        </Step>
        <Show when=move || now.read().measured_at.is_some()>
            <Step number=4 title="What keeps up"><verdicts::Verdicts now report load /></Step>
            <Step number=5 title="Apply"><Apply now report /></Step>
        </Show>
    }
}

#[component]
fn Apply(now: Memo<FitReport>, report: Remote<FitReport>) -> impl IntoView {
    let (apply, proposal) = (report.changer(), Memo::new(move |_| now.read().proposal.clone()));
    let preview = move |proposal: Proposal| {
        let (explanation, changes) = (proposal.explanation.clone(), proposal.changes.clone());
        view! {
            <section class="panel stack" aria-label="Proposal">
                <b>{explanation}</b>
                {match changes.is_empty() {
                    true => view! { <span class="row ready"><Icon icon=icon::LuCircleCheck />"This is how Sotto is set up."</span> }.into_any(),
                    false => view! {
                        <ul class="changes">{changes.into_iter().map(|change| view! { <li>{change}</li> }).collect_view()}</ul>
                        <div class="row end"><Button kind="primary" label="Apply these changes" on_click=move |_| apply(ApplyFit { proposal: proposal.clone() }) /></div>
                    }.into_any(),
                }}
            </section>
        }
    };
    view! {
        {move || proposal.get().map(preview)}
        <section class="panel stack"><CapacityReport capacity=Signal::derive(move || now.read().capacity.clone()) /></section>
    }
}
