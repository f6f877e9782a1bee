use sotto_core::Core;
use sotto_protocol::*;

use crate::arguments::{ConfigAction, EndpointAction, GlossaryAction, OfferingsAction};
use crate::output::{self, plain, say};

pub async fn config(core: &Core, action: ConfigAction) -> Result<()> {
    let key = match action {
        ConfigAction::Set { key, value } => return core.handle(SetSetting { key, value }).await,
        ConfigAction::Get { key } => key,
    };
    let mut settings = core.handle(ListSettings {}).await?.into_iter();
    match key {
        None => settings
            .filter(|(key, _)| !key.ends_with(".prompt"))
            .for_each(|(key, value)| say(format!("{key} = {}", value.replace('\n', ", ")))),
        Some(key) => {
            let unknown = Error::invalid(format!("There is no setting called \"{key}\"."))
                .remedy("`sotto config get` lists them.");
            say(settings.find(|(known, _)| *known == key).ok_or(unknown)?.1);
        }
    }
    Ok(())
}

pub async fn endpoint(core: &Core, action: EndpointAction) -> Result<()> {
    match action {
        EndpointAction::Add { name, url, yes } => {
            let saved = core
                .handle(SaveEndpoint { endpoint: Endpoint { name, url }, confirmed: yes })
                .await;
            let saved = saved.map_err(|error| {
                if error.code == ErrorCode::Unconfirmed {
                    error.remedy("Add --yes to go ahead.")
                } else {
                    error
                }
            })?;
            // The server may simply not be running yet, so the endpoint stays.
            match core.handle(TestConnection { provider: Provider::Endpoint(saved.name) }).await {
                Ok(models) => models.iter().for_each(|id| say(plain(id))),
                Err(error) => output::warn(&format!("The endpoint is saved, but: {error}")),
            }
        }
        EndpointAction::Remove { name } => core.handle(RemoveEndpoint { name }).await?,
        EndpointAction::List => {
            for Connection { provider, url, location, .. } in
                core.handle(ListConnections {}).await?.connections
            {
                if let Provider::Endpoint(name) = provider {
                    say(format!("{name}\t{url}\t{}", location.label()));
                }
            }
        }
    }
    Ok(())
}

pub async fn glossary(core: &Core, action: GlossaryAction) -> Result<()> {
    let known = core.handle(GetSnapshot {}).await?.settings.glossary;
    match action {
        GlossaryAction::Add { terms } => {
            core.handle(SetSetting {
                key: "glossary".into(),
                value: format!("{known}\n{}", terms.join("\n")),
            })
            .await?
        }
        GlossaryAction::Import { file } => {
            say(format!("{} added", core.handle(ImportGlossary { path: file }).await?))
        }
        GlossaryAction::List => known.lines().for_each(|term| say(plain(term))),
    }
    Ok(())
}

pub async fn offerings(core: &Core, action: OfferingsAction) -> Result<()> {
    match action {
        OfferingsAction::Import { file } => {
            let Imported { added, updated } =
                core.handle(ImportKnowledge { source_id: CATALOGUE, path: file }).await?;
            say(format!("{added} added, {updated} updated"));
        }
        OfferingsAction::List { json } => {
            let catalogue = core
                .handle(ListKnowledge {})
                .await?
                .into_iter()
                .find(|source| source.id == CATALOGUE);
            match catalogue.map(|source| source.records).unwrap_or_default() {
                records if json => output::json(&records),
                records => records
                    .iter()
                    .for_each(|record| say(plain(&format!("{}\t{}", record.title, record.body)))),
            }
        }
    }
    Ok(())
}
