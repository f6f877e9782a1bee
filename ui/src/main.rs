//! Sotto's screens. They hold no rules: they send commands to the core and show its events.

mod app;
mod chat;
mod first_run;
mod fit;
mod home;
mod ipc;
mod library;
mod meeting;
mod palette;
mod prelude;
mod review;
mod settings;
mod shell;
mod sidebar;
mod strip;
mod time;
mod usage;
mod widgets;

fn main() {
    console_error_panic_hook::set_once();
    match ipc::is_window() {
        true if leptos::prelude::location_hash().as_deref() == Some("strip") => {
            leptos::mount::mount_to_body(strip::Strip)
        }
        true => leptos::mount::mount_to_body(shell::Shell),
        false => leptos::mount::mount_to_body(review::GuestPage),
    }
}
