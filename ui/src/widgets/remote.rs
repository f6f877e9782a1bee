use leptos::prelude::*;
use leptos::task::spawn_local;
use sotto_protocol::{Request, Result};

use super::{Button, Problem, Working};
use crate::app::app;
use crate::ipc;

/// The reply to a command, which can be asked for again.
pub struct Remote<T> {
    reply: RwSignal<Option<Result<T>>>,
    version: Trigger,
}

impl<T> Clone for Remote<T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T> Copy for Remote<T> {}

impl<T: Clone + Send + Sync + 'static> Remote<T> {
    pub fn new<R: Request<Reply = T> + 'static>(request: impl Fn() -> R + 'static) -> Self {
        let remote = Self { reply: RwSignal::new(None), version: Trigger::new() };
        let latest = StoredValue::new(0_u64);
        Effect::new(move || {
            remote.version.track();
            let (request, own) = (request(), latest.get_value() + 1);
            latest.set_value(own);
            spawn_local(async move {
                let reply = ipc::call(request).await;
                // Replies may overtake each other, and only the latest request's counts.
                if latest.try_get_value() == Some(own) {
                    remote.reply.try_set(Some(reply));
                }
            });
        });
        remote
    }

    pub fn get(self) -> Option<T> {
        self.reply.get()?.ok()
    }

    pub fn with<U>(self, look: impl FnOnce(&T) -> Option<U>) -> Option<U> {
        look(self.reply.read().as_ref()?.as_ref().ok()?)
    }

    pub fn reload(self) {
        if !self.version.is_disposed() {
            self.version.notify();
        }
    }

    /// Sends a command that changes what this holds, and then asks again.
    pub fn changer<R: Request + 'static>(self) -> impl Fn(R) + Copy + Send + Sync + 'static {
        let app = app();
        move |request| app.run_then(request, move |_| self.reload())
    }

    /// A spinner or the failure, for as long as there is no reply.
    pub fn status(self) -> impl IntoView {
        move || match &*self.reply.read() {
            None => view! { <Working text="Loading…" /> }.into_any(),
            Some(Err(error)) => {
                let error = error.clone();
                view! { <Problem error><Button kind="small" label="Try again" on_click=move |_| self.reload() /></Problem> }.into_any()
            }
            Some(Ok(_)) => ().into_any(),
        }
    }

    pub fn view<V: IntoView + 'static>(
        self,
        show: impl Fn(T) -> V + Send + 'static,
    ) -> impl IntoView {
        (self.status(), move || self.get().map(&show))
    }
}
