use serde::{Deserialize, Serialize};

use crate::{Agent, Location};

/// What a provider counted. Cached and audio tokens are part of `input_tokens`.
#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
pub struct Quantities {
    pub input_tokens: u64,
    pub cached_tokens: u64,
    pub audio_tokens: u64,
    pub output_tokens: u64,
    pub audio_seconds: f64,
}

impl std::ops::AddAssign for Quantities {
    fn add_assign(&mut self, more: Self) {
        self.input_tokens += more.input_tokens;
        self.cached_tokens += more.cached_tokens;
        self.audio_tokens += more.audio_tokens;
        self.output_tokens += more.output_tokens;
        self.audio_seconds += more.audio_seconds;
    }
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct UsageLine {
    pub name: String,
    pub requests: u64,
    pub quantities: Quantities,
    /// US dollars; none when nothing in this line has a price.
    pub cost: Option<f64>,
}

/// Bytes of meeting data sent to one destination for one purpose.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Transfer {
    pub destination: String,
    pub location: Location,
    pub source: String,
    pub bytes: u64,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Usage {
    pub cost: f64,
    /// Some models have no price and are left out of `cost`.
    pub unpriced: bool,
    pub rates_as_of: String,
    pub by_source: Vec<UsageLine>,
    pub by_model: Vec<UsageLine>,
    pub transfers: Vec<Transfer>,
}

/// An agent's slug or a feature's key, in words.
pub fn source_name(source: &str) -> String {
    source
        .parse()
        .map_or_else(|_| crate::type_label(source), |agent: Agent| agent.name().to_owned())
}

pub fn dollars(cost: Option<f64>) -> String {
    match cost {
        None => "-".into(),
        Some(cost) if cost > 0.0 && cost < 0.01 => "<$0.01".into(),
        Some(cost) => format!("${cost:.2}"),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn free_tiny_and_unpriced_costs_look_different() {
        let shown = [Some(0.0), Some(0.004), Some(1.256), None].map(dollars);
        assert_eq!(shown, ["$0.00", "<$0.01", "$1.26", "-"]);
    }
}
