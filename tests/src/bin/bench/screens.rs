//! How long the real window takes, from a click until the frame that shows its result.

use std::time::{Duration, SystemTime, UNIX_EPOCH};

use sotto_tests::{Desktop, Sandbox, SoundServer, Window};

use crate::library::LONG_MEETING;

async fn time(window: &Window, action: &str, result: &str) -> f64 {
    let script = format!(
        "const named = name => [...document.querySelectorAll('button')].filter(b => b.textContent.trim().startsWith(name)).pop(), began = performance.now(); {action};
         const look = () => requestAnimationFrame(() => document.querySelector({result:?}) ? setTimeout(() => done(performance.now() - began)) : look()); look()"
    );
    let milliseconds = window.script_until_done(&script).await.as_f64().unwrap();
    tokio::time::sleep(Duration::from_millis(500)).await;
    milliseconds
}

pub async fn measure(sandbox: &mut Sandbox) -> Vec<(String, f64)> {
    let (_sound, _desktop) = (SoundServer::start(sandbox).await, Desktop::start(sandbox));
    let launched = SystemTime::now().duration_since(UNIX_EPOCH).unwrap().as_secs_f64() * 1000.0;
    let window = Window::open(sandbox).await;
    time(&window, "", ".nav.meeting").await;
    let mark = "const [mark] = performance.getEntriesByName('library'); return [performance.timeOrigin + mark.startTime, mark.startTime]";
    let marks = window.script(mark).await;
    let mut rows = vec![
        ("Launch to a usable window, with its driver", marks[0].as_f64().unwrap() - launched),
        ("Of that, loading the page and the library", marks[1].as_f64().unwrap()),
    ];
    tokio::time::sleep(Duration::from_secs(5)).await;
    let search = "const box = document.querySelector('[type=search]'); box.value = 'battery'; box.dispatchEvent(new Event('input', {bubbles: true}))";
    for (name, action, result) in [
        ("Opening the 3-hour meeting", &*format!("named('{LONG_MEETING}').click()"), ".highlight"),
        ("Its transcript", "named('Transcript').click()", ".line"),
    ] {
        rows.push((name, time(&window, action, result).await));
    }
    let scroll = "const list = document.querySelector('.transcript'), gaps = []; let last = performance.now();
        const step = now => { gaps.push(now - last); last = now; list.scrollTop += 120; gaps.length < 200 ? requestAnimationFrame(step) : done(gaps.sort((a, b) => a - b)[190]) }; requestAnimationFrame(step)";
    rows.push((
        "A frame while scrolling it, p95",
        window.script_until_done(scroll).await.as_f64().unwrap(),
    ));
    for (name, action, result) in [
        ("Its speakers", "named('Speakers').click()", ".timeline"),
        ("Search in the window", search, ".hit"),
        ("Settings", "named('Settings').click()", ".setting"),
        ("Home", "named('Sotto').click()", ".home"),
        ("Start to recording", "named('Start').click()", ".live"),
    ] {
        rows.push((name, time(&window, action, result).await));
    }
    window.press("End without briefing").await;
    window.see(".tabs", "Briefing").await;
    tokio::time::sleep(Duration::from_secs(8)).await;
    let before = window.processor_time();
    tokio::time::sleep(Duration::from_secs(10)).await;
    rows.push((
        "Processor time of the idle app in 10 s",
        (window.processor_time() - before).as_secs_f64() * 1000.0,
    ));
    rows.into_iter().map(|(name, milliseconds)| (name.into(), milliseconds)).collect()
}
