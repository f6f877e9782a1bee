//! A scrolling list that renders only the rows near the viewport, however tall each one is.

use std::collections::HashMap;
use std::hash::Hash;
use std::ops::Range;

use leptos::html::Div;
use leptos::prelude::*;
use wasm_bindgen::JsCast;
use wasm_bindgen::closure::Closure;

/// Rows are rendered and measured in groups of this many.
const GROUP: usize = 20;
const MARGIN: f64 = 600.0;

#[derive(Clone, Copy)]
struct Layout {
    scroller: NodeRef<Div>,
    groups: NodeRef<Div>,
    count: Memo<usize>,
    row_height: f64,
    measured: RwSignal<HashMap<usize, f64>>,
    rendered: RwSignal<Range<usize>>,
    /// The user is at the bottom, so new rows scroll into view.
    following: StoredValue<bool>,
}

impl Layout {
    fn height(self, groups: Range<usize>) -> f64 {
        let (measured, count) = (self.measured.read(), self.count.get());
        let estimate =
            |group: usize| count.saturating_sub(group * GROUP).min(GROUP) as f64 * self.row_height;
        groups.map(|group| measured.get(&group).copied().unwrap_or_else(|| estimate(group))).sum()
    }

    fn group_count(self) -> usize {
        self.count.get().div_ceil(GROUP)
    }

    fn settle_soon(self) {
        request_animation_frame(move || {
            untrack(|| self.settle());
        });
    }

    /// Measures what is rendered, keeps the view still, and renders what has come near.
    fn settle(self) -> Option<()> {
        let (scroller, groups) = (self.scroller.try_get()??, self.groups.get()?);
        let mut top = f64::from(scroller.scroll_top());
        for (group, index) in self.rendered.get().zip(0..) {
            let Some(element) = groups.children().item(index) else { break };
            let growth =
                element.get_bounding_client_rect().height() - self.height(group..group + 1);
            if growth.abs() > 0.5 {
                top += if self.height(0..group + 1) <= top { growth } else { 0.0 };
                let height = self.height(group..group + 1) + growth;
                self.measured.write().insert(group, height);
            }
        }
        let wanted = if self.following.get_value() { scroller.scroll_height() } else { top as i32 };
        if wanted != scroller.scroll_top() {
            scroller.set_scroll_top(wanted);
        }
        let top = f64::from(scroller.scroll_top());
        let ends: Vec<f64> = (0..self.group_count())
            .scan(0.0, |end, group| {
                Some(*end + self.height(group..group + 1)).inspect(|next| *end = *next)
            })
            .collect();
        let group_at = |offset: f64| {
            ends.partition_point(|end| *end < offset).min(ends.len().saturating_sub(1))
        };
        let near = group_at(top - MARGIN)
            ..ends.len().min(1 + group_at(top + f64::from(scroller.client_height()) + MARGIN));
        if near != self.rendered.get() {
            self.rendered.set(near);
            self.settle_soon();
        }
        Some(())
    }

    fn reveal(self, index: usize) {
        let group = index / GROUP;
        self.following.try_set_value(false);
        self.rendered.try_set(group..group + 1);
        request_animation_frame(move || {
            let place = || {
                let (scroller, row) = (
                    self.scroller.try_get()??,
                    self.groups
                        .get()?
                        .first_element_child()?
                        .children()
                        .item((index % GROUP) as u32)?,
                );
                let offset = row.get_bounding_client_rect().top()
                    - scroller.get_bounding_client_rect().top();
                scroller.set_scroll_top(
                    scroller.scroll_top() + offset as i32 - scroller.client_height() / 3,
                );
                self.settle()
            };
            untrack(place);
        });
    }
}

/// `children` come after the rows. With `reveal`, each row must be a single element.
#[component]
pub fn VirtualList<K>(
    class: &'static str,
    label: &'static str,
    keys: Memo<Vec<K>>,
    /// A guess, used until a row has been rendered.
    row_height: f64,
    row: impl Fn(K) -> AnyView + Copy + Send + Sync + 'static,
    /// Keep the end in view for as long as the user stays there.
    #[prop(optional)]
    follow: bool,
    /// Changes when `children` grow.
    #[prop(optional, into)]
    tail: Signal<usize>,
    #[prop(optional, into)] reveal: Signal<Option<K>>,
    children: Children,
) -> impl IntoView
where
    K: Clone + Eq + Hash + Send + Sync + 'static,
{
    let layout = Layout {
        scroller: NodeRef::new(),
        groups: NodeRef::new(),
        count: Memo::new(move |_| keys.read().len()),
        row_height,
        measured: RwSignal::default(),
        rendered: RwSignal::new(0..1),
        following: StoredValue::new(follow),
    };
    Effect::new(move || {
        keys.track();
        tail.track();
        layout.settle_soon();
    });
    Effect::new(move || {
        if let Some(index) = reveal
            .get()
            .and_then(|wanted| keys.read_untracked().iter().position(|key| *key == wanted))
        {
            layout.reveal(index);
        }
    });
    // A narrower window, or cards that appear above, would push the newest row out of view.
    layout.scroller.on_load(move |scroller| {
        let resized = Closure::<dyn Fn()>::new(move || layout.settle_soon()).into_js_value();
        if let Ok(observer) = web_sys::ResizeObserver::new(resized.unchecked_ref()) {
            observer.observe(&scroller);
        }
    });
    let last_top = StoredValue::new(0);
    let scrolled = move |_| {
        let Some(scroller) = layout.scroller.get_untracked() else { return };
        let (top, went_up) = (scroller.scroll_top(), scroller.scroll_top() < last_top.get_value());
        let at_bottom = scroller.scroll_height() - top - scroller.client_height() < 24;
        last_top.set_value(top);
        // Rows arriving also leave the view short of the bottom; only scrolling up lets go of it.
        layout.following.update_value(|following| {
            *following = follow && (at_bottom || (*following && !went_up))
        });
        layout.settle_soon();
    };
    let group = move |group: usize| {
        let rows = move || keys.read().chunks(GROUP).nth(group).unwrap_or_default().to_vec();
        view! { <div class="group"><For each=rows key=K::clone children=row /></div> }
    };
    let pixels = move |groups| format!("{}px", layout.height(groups));
    view! {
        <div node_ref=layout.scroller class=format!("scroll {class}") role="region" aria-label=label tabindex="0" on:scroll=scrolled>
            <div
                node_ref=layout.groups
                style:padding-top=move || pixels(0..layout.rendered.read().start.min(layout.group_count()))
                style:padding-bottom=move || pixels(layout.rendered.read().end..layout.group_count())
            >
                <For each=move || layout.rendered.get() key=|group| *group children=group />
            </div>
            {children()}
        </div>
    }
}
