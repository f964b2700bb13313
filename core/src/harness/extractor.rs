//! From a baseline transcript to the disciplines that it shows.

use serde::Deserialize;

use super::{Discipline, DocumentVersion, OnDemandFile, RunRecord};
use crate::Result;
use crate::cases::{Case, section_named};
use crate::document::Document;
use crate::document::text::Quotable;
use crate::model::{self, Models, Prompt, Role, schema};

/// A quote shorter than this, in characters, could stand anywhere by chance.
pub(super) const DISTINCTIVE: usize = 24;

#[derive(Deserialize)]
struct Reply {
    disciplines: Vec<Claim>,
}

#[derive(Deserialize)]
struct Claim {
    behaviour: String,
    document_quote: String,
    transcript_quote: String,
}

pub(super) struct Extractor<'a> {
    document: &'a Document,
    on_demand: &'a [OnDemandFile],
    shared: String,
    own_text: Quotable,
    loaded_text: Quotable,
}

impl<'a> Extractor<'a> {
    pub fn new(document: &'a Document, version: &'a DocumentVersion) -> Self {
        let file = model::fence("file", &version.loaded_text().replace("\r\n", "\n"));
        Self {
            document,
            on_demand: &version.on_demand,
            shared: format!("{}\n{file}", include_str!("extractor.md")),
            own_text: Quotable::new(document.text()),
            loaded_text: Quotable::new(version.loaded_text()),
        }
    }

    /// The disciplines whose quotes are verbatim, and how many were dropped because theirs are not.
    pub async fn extract(
        &self,
        models: &Models,
        case: &Case,
        run: &RunRecord,
    ) -> Result<(Vec<Discipline>, usize)> {
        let transcript = run.self_report.text();
        let mut specific = format!(
            "{}\n\n{}",
            model::fence("request", &case.input),
            model::fence("transcript", &transcript)
        );
        let opened = self.on_demand.iter().filter(|file| run.files_read.contains(&file.path));
        let opened: Vec<String> = opened.map(|file| file.text.replace("\r\n", "\n")).collect();
        for text in &opened {
            specific += &format!(
                "\n\nThe agent opened this, so it is part of the file:\n{}",
                model::fence("opened", text)
            );
        }
        let opened: Vec<Quotable> = opened.iter().map(|text| Quotable::new(text)).collect();
        let fields = ["behaviour", "document_quote", "transcript_quote"].map(|name| (name, schema::string()));
        let reply = schema::object(&[("disciplines", schema::array(schema::object(&fields)))]);
        let prompt = Prompt::new(Role::Extractor, self.shared.clone(), specific, reply).max_tokens(8_000);
        let claims = models.ask::<Reply>(&prompt, |_| Ok(())).await?.value.disciplines;

        let (claimed, transcript) = (claims.len(), Quotable::new(&transcript));
        let verbatim = |claim: &Claim| {
            opened.iter().chain([&self.loaded_text]).any(|text| text.has(&claim.document_quote))
                && transcript.has(&claim.transcript_quote)
        };
        let discipline = |(claim, number): (Claim, usize)| Discipline {
            id: format!("{}.{number}", case.id),
            blocks: self.blocks(case, &claim.document_quote),
            behaviour: claim.behaviour,
            document_quote: claim.document_quote,
            transcript_quote: claim.transcript_quote,
        };
        let disciplines: Vec<Discipline> =
            claims.into_iter().filter(verbatim).zip(1..).map(discipline).collect();
        let dropped = claimed - disciplines.len();
        Ok((disciplines, dropped))
    }

    /// Every copy of a distinctive quote counts. A short one counts once, where the case aims if it can.
    fn blocks(&self, case: &Case, quote: &str) -> Vec<String> {
        let document = self.document;
        let mut places: Vec<_> =
            self.own_text.find_all(quote).iter().map(|span| document.blocks_in(span)).collect();
        if quote.chars().count() < DISTINCTIVE {
            let aimed: Vec<usize> =
                case.exercises_sections.iter().filter_map(|name| section_named(document, name)).collect();
            places.sort_by_key(|blocks| {
                !blocks.clone().any(|block| aimed.contains(&document.blocks()[block].section))
            });
            places.truncate(1);
        }
        let mut ids: Vec<String> =
            places.into_iter().flatten().map(|block| document.block_id(block).to_owned()).collect();
        ids.dedup();
        ids
    }
}
