//! What nearly every screen uses.

pub use icondata_lu as icon;
pub use leptos::prelude::{Track as _, *};
pub use leptos::task::spawn_local;
// Leptos has some of these names too; ours are the ones meant.
pub use sotto_protocol::{Action, Error, Storage, Track, *};

pub use crate::app::{App, Route, app};
pub use crate::widgets::*;
