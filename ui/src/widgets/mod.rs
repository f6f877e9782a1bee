//! The design system. Screens are built from these and from the classes in `static/styles`.

mod controls;
mod markdown;
mod overlays;
mod remote;
mod states;
mod virtual_list;

pub use controls::*;
pub use markdown::Markdown;
pub use overlays::{Confirmation, Dialog, Overlays, Toast};
pub use remote::Remote;
pub use states::*;
pub use virtual_list::VirtualList;

/// Repeats `tick` for as long as the component that asks is on screen.
pub fn every(period: std::time::Duration, tick: impl Fn() + 'static) {
    if let Ok(timer) = leptos::prelude::set_interval_with_handle(tick, period) {
        leptos::prelude::on_cleanup(move || timer.clear());
    }
}

/// Adds `item` to a selection, or removes it if it is there.
pub fn toggle<T: PartialEq>(selection: &mut Vec<T>, item: T) {
    match selection.iter().position(|known| *known == item) {
        Some(index) => drop(selection.remove(index)),
        None => selection.push(item),
    }
}
