//! The parts of `scripts/bench` that need the core, the window or a stand-in server.

mod crew;
mod library;
mod review;
mod screens;

use std::path::PathBuf;
use std::time::Duration;

fn main() {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    let runtime = || tokio::runtime::Runtime::new().unwrap();
    match arguments.first().map(String::as_str) {
        Some("crew") => crew::run(&arguments[1..]),
        Some("library") => runtime().block_on(library::run()),
        Some("review") => runtime().block_on(review::run()),
        _ => eprintln!("usage: bench crew|library|review"),
    }
}

fn data(path: &str) -> PathBuf {
    PathBuf::from(std::env::var("SOTTO_BENCH_DATA").expect("run scripts/bench"))
        .join("data")
        .join(path)
}

fn table(headings: &[&str]) {
    println!("\n| {} |\n{}|", headings.join(" | "), "|---".repeat(headings.len()));
}

/// In milliseconds.
fn percentile(times: &mut [Duration], percent: usize) -> f64 {
    times.sort();
    times[(times.len() * percent / 100).min(times.len() - 1)].as_secs_f64() * 1000.0
}
