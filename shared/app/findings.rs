//! HQ's view of findings, listed and counted.
//!
//! The first release stored less with a finding. What it left out is read from the obligation.

use super::access::{Hq, Viewer};
use super::groups::{self, Group, GroupKey};
use super::merge::Window;
use super::paging::{self, FacetFilter, Filter, Page, Paging};
use super::{Core, Error};
use crate::domain::finding::Finding;
use crate::domain::limits::{PAGE_RESULTS, PAGE_ROWS};
use crate::domain::obligation::Obligation;
use crate::domain::selection::Selection;
use crate::store::index::{self, Feed};
use crate::store::key::Key;
use crate::store::list::{List, Row};

#[derive(Clone, Debug, Default)]
pub struct Criteria {
    pub selection: Selection,
    /// Lists the resolved instead of the open.
    pub resolved: bool,
}

impl Criteria {
    fn list(&self) -> List {
        let feed = if self.resolved { Feed::ResolvedFindings } else { Feed::OpenFindings };
        List::feed(feed, self.selection.workspace.as_ref(), self.selection.failed)
    }
}

pub async fn list(
    core: &Core,
    _: &Hq<Viewer>,
    criteria: &Criteria,
    paging: &Paging,
) -> Result<Page<Finding>, Error> {
    let (list, cursor) = (criteria.list(), paging.cursor.as_deref());
    let window = if FacetFilter::of(&criteria.selection).is_empty() {
        paging::window(core, &list, cursor, paging.limit + 1).await?
    } else {
        window(core, criteria, cursor).await?
    };
    let page = paging::stored_in(core, &list, window, paging, Filter::default()).await?;
    let mut findings: Vec<_> = page.items.iter().filter_map(|it| it.value().cloned()).collect();
    complete(core, &mut findings).await?;
    Ok(page.showing(findings))
}

pub async fn groups(
    core: &Core,
    _: &Hq<Viewer>,
    criteria: &Criteria,
    by: &[GroupKey],
    paging: &Paging,
) -> Result<Page<Group>, Error> {
    let window = window(core, criteria, paging.cursor.as_deref()).await?;
    Ok(groups::count(&criteria.list(), window, by, paging.limit))
}

/// The selected rows of one window of the list, each with all its facets.
pub(super) async fn window(
    core: &Core,
    criteria: &Criteria,
    cursor: Option<&str>,
) -> Result<Window, Error> {
    let mut window = paging::window(core, &criteria.list(), cursor, PAGE_ROWS).await?;
    let mut bare: Vec<&mut Row> =
        window.rows.iter_mut().filter(|row| !row.facets.contains_key("destination")).collect();
    for rows in bare.chunks_mut(PAGE_RESULTS) {
        let read = core.read(&rows.iter().map(|row| row.key.clone()).collect::<Vec<_>>()).await?;
        let readable = |row: &&mut Row| read.get::<Finding>(&row.key).ok().flatten().cloned();
        let mut findings: Vec<_> = rows.iter().filter_map(readable).collect();
        complete(core, &mut findings).await?;
        for finding in findings {
            let key = Key::finding(&finding.workspace, &finding.id);
            if let Some(row) = rows.iter_mut().find(|row| row.key == key) {
                row.facets = index::facets(&finding.into());
            }
        }
    }
    let wanted = FacetFilter::of(&criteria.selection);
    window.rows.retain(|row| wanted.matches(row));
    Ok(window)
}

async fn complete(core: &Core, findings: &mut [Finding]) -> Result<(), Error> {
    let obligation_of = |it: &Finding| Key::obligation(&it.workspace, &it.obligation_id);
    let bare: Vec<_> = findings.iter_mut().filter(|it| it.possibly_delivered.is_none()).collect();
    let read = core.read(&bare.iter().map(|it| obligation_of(it)).collect::<Vec<_>>()).await?;
    for finding in bare {
        if let Ok(Some(obligation)) = read.get::<Obligation>(&obligation_of(finding)) {
            obligation.complete(finding);
        }
    }
    Ok(())
}
