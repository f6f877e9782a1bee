use sotto_protocol::*;
use sotto_providers::registry::{CLOUD, cost};
use sotto_store::UsageRow;

use crate::Core;

impl Handle<GetUsage> for Core {
    async fn handle(&self, GetUsage { meeting_id }: GetUsage) -> Result<Usage> {
        let rows = self.store.usage(meeting_id).await?;
        let costs = || rows.iter().map(|row| cost(&row.model, &row.quantities));
        Ok(Usage {
            cost: costs().flatten().fold(0.0, |sum, cost| sum + cost),
            unpriced: costs().any(|cost| cost.is_none()),
            rates_as_of: CLOUD.rates_as_of.clone(),
            by_source: add_up(&rows, |row| source_name(&row.source)),
            by_model: add_up(&rows, |row| row.model.clone()),
            transfers: self.store.transfers(meeting_id).await?,
        })
    }
}

/// One line for each name, the costliest and then the largest first.
fn add_up(rows: &[UsageRow], name: impl Fn(&UsageRow) -> String) -> Vec<UsageLine> {
    let mut lines = std::collections::BTreeMap::<String, UsageLine>::new();
    for row in rows {
        let line = lines
            .entry(name(row))
            .or_insert_with_key(|name| UsageLine { name: name.clone(), ..UsageLine::default() });
        line.requests += row.requests;
        line.quantities += row.quantities;
        line.cost = [line.cost, cost(&row.model, &row.quantities)]
            .into_iter()
            .flatten()
            .reduce(|a, b| a + b);
    }
    let mut lines: Vec<_> = lines.into_values().collect();
    let tokens = |line: &UsageLine| line.quantities.input_tokens + line.quantities.output_tokens;
    lines.sort_by(|a, b| {
        b.cost.unwrap_or(0.0).total_cmp(&a.cost.unwrap_or(0.0)).then(tokens(b).cmp(&tokens(a)))
    });
    lines
}
