//! What the Opportunity Specialist knows.

use std::collections::HashMap;

use sotto_protocol::*;

use super::typed;
use crate::files::{name_of, read_document, read_records};
use crate::{Core, blocking};

impl Handle<ListKnowledge> for Core {
    async fn handle(&self, _: ListKnowledge) -> Result<Vec<KnowledgeSource>> {
        Ok(self.store.knowledge().await?)
    }
}

impl Handle<SaveSource> for Core {
    async fn handle(&self, SaveSource { source }: SaveSource) -> Result<Id> {
        if !(1_000..=1_000_000).contains(&source.limit) {
            return Err(Error::invalid(
                "A source's limit is between 1,000 and 1,000,000 characters.",
            ));
        }
        let name = typed("A source's name", &source.name, 1..=100)?;
        Ok(self.store.save_source(&KnowledgeSource { name, ..source }).await?)
    }
}

impl Handle<RemoveSource> for Core {
    async fn handle(&self, RemoveSource { id }: RemoveSource) -> Result<()> {
        if id == CATALOGUE {
            return Err(Error::invalid("The offerings catalogue is built in.")
                .remedy("Switch it off instead."));
        }
        Ok(self.store.remove_source(id).await?)
    }
}

impl Handle<SaveRecord> for Core {
    async fn handle(&self, SaveRecord { source_id, record }: SaveRecord) -> Result<()> {
        let title = typed("A name", &record.title, 1..=300)?;
        Ok(self.store.save_records(source_id, &[KnowledgeRecord { title, ..record }]).await?)
    }
}

impl Handle<RemoveRecord> for Core {
    async fn handle(&self, RemoveRecord { id }: RemoveRecord) -> Result<()> {
        Ok(self.store.remove_record(id).await?)
    }
}

impl Handle<ImportKnowledge> for Core {
    async fn handle(
        &self,
        ImportKnowledge { source_id, path }: ImportKnowledge,
    ) -> Result<Imported> {
        let source =
            self.store.knowledge().await?.into_iter().find(|source| source.id == source_id);
        let KnowledgeSource { kind, records: earlier, .. } =
            source.ok_or_else(|| Error::not_found("such source"))?;
        let read = move || match kind {
            SourceKind::Files => Ok(vec![KnowledgeRecord {
                title: name_of(&path),
                body: read_document(&path)?,
                active: true,
                ..Default::default()
            }]),
            _ => read_records(&path),
        };
        let mut records = blocking(read).await?;

        // Importing a newer copy of a sheet updates its rows. Rows that share a name pair up in order.
        let identity =
            |record: &KnowledgeRecord| (record.vendor.to_lowercase(), record.title.to_lowercase());
        let mut known = HashMap::<_, Vec<Id>>::new();
        earlier
            .iter()
            .rev()
            .for_each(|record| known.entry(identity(record)).or_default().push(record.id));
        for record in &mut records {
            record.id = known.get_mut(&identity(record)).and_then(Vec::pop).unwrap_or(0);
        }
        self.store.save_records(source_id, &records).await?;
        let added = records.iter().filter(|record| record.id == 0).count();
        Ok(Imported { added, updated: records.len() - added })
    }
}
