//! The tables in memory, holding attributes as DynamoDB does. Indexes catch up only when told to.

use std::collections::BTreeMap;
use std::collections::btree_map::Range;
use std::ops::Bound;

use rhythm::app::ports::{Rows, WorkPage};
use rhythm::domain::time::Time;
use rhythm::store::attributes::{AttributeValue, Attributes, set_text, text};
use rhythm::store::codec::Stored;
use rhythm::store::commit::{Action, Guard};
use rhythm::store::index::{Entry, Index, key_names};
use rhythm::store::key::{Family, Key};
use rhythm::store::list::Query;
use std::sync::Arc;

const INDEXES: [Index; 4] = [Index::Due, Index::Feed, Index::WorkspaceFeed, Index::Reference];

#[derive(Default)]
pub struct Tables {
    /// The application is given only their attributes. The monitor looks at what those decode to.
    pub items: BTreeMap<Key, Stored>,
    pub work: BTreeMap<String, Attributes>,
    pub wakes: BTreeMap<String, Attributes>,
    /// Deliveries and held rows are kept without their attributes, so that millions fit in memory.
    pub saves_memory: bool,
    /// Each entry's item, and its facets.
    indexes: BTreeMap<Entry, (Key, Option<Box<AttributeValue>>)>,
    indexed: BTreeMap<Key, Vec<Entry>>,
    /// What reads still find in place of an item whose transaction has committed, and until when.
    behind: BTreeMap<Key, (Option<Stored>, Time)>,
}

pub fn decoded(attributes: &Attributes) -> Stored {
    Stored::decode(&Key::decode(attributes).unwrap(), attributes.clone()).unwrap()
}

pub fn attributes_of(stored: &Stored) -> Attributes {
    if stored.attributes.is_empty() {
        return Arc::unwrap_or_clone(
            Stored::new(stored.item.clone(), stored.content.clone(), stored.version).attributes,
        );
    }
    Attributes::clone(&stored.attributes)
}

impl Tables {
    pub fn guards_hold(&self, actions: &[Action]) -> bool {
        let holds = |key: &Key, guard: Option<Guard>| {
            let found = self.items.get(key).map_or(Guard::Absent, |it| Guard::Version(it.version));
            guard.is_none_or(|guard| guard == found)
        };
        actions.iter().all(|action| match action {
            Action::Put { item, guard } => holds(&Key::decode(item).unwrap(), *guard),
            Action::Delete { key, guard } => holds(key, *guard),
            Action::Check { key, guard } => holds(key, Some(*guard)),
            Action::PutWork(_) | Action::PutWake(_) => true,
        })
    }

    /// Has reads go on finding what is at `key` now, whatever is written there next.
    pub fn fall_behind(&mut self, key: &Key, until: Time) {
        self.behind.insert(key.clone(), (self.items.get(key).cloned(), until));
    }

    /// Whether the transaction that creates it is still under way, so that its request has had no answer.
    pub fn is_yet_to_appear(&self, key: &Key, now: Time) -> bool {
        self.behind.get(key).is_some_and(|(before, until)| before.is_none() && now < *until)
    }

    /// A write or a condition waits for the transaction before it, after which any read finds that.
    pub fn catch_up(&mut self, key: &Key) {
        self.behind.remove(key);
    }

    /// Runs `read` on the items as a read finds them `now`.
    pub fn as_read<T>(&mut self, now: Time, read: impl FnOnce(&Tables) -> T) -> T {
        self.behind.retain(|_, (_, until)| now < *until);
        self.swap_what_is_behind();
        let found = read(self);
        self.swap_what_is_behind();
        found
    }

    fn swap_what_is_behind(&mut self) {
        for (key, (other, _)) in &mut self.behind {
            *other = match other.take() {
                Some(stored) => self.items.insert(key.clone(), stored),
                None => self.items.remove(key),
            };
        }
    }

    /// Returns its key, which is still to be indexed.
    pub fn put(&mut self, mut stored: Stored) -> Key {
        let key = stored.item.key();
        if self.saves_memory && matches!(key.family, Family::Delivery | Family::HeldWork) {
            stored.attributes = Arc::default();
        }
        self.items.insert(key.clone(), stored);
        key
    }

    pub fn put_work(&mut self, row: Attributes) {
        self.work.insert(text(&row, "pk").unwrap().to_owned(), row);
    }

    pub fn put_wake(&mut self, row: Attributes) {
        self.wakes.insert(text(&row, "pk").unwrap().to_owned(), row);
    }

    pub fn reindex(&mut self, key: &Key) {
        for stale in self.indexed.remove(key).unwrap_or_default() {
            self.indexes.remove(&stale);
        }
        let Some(attributes) = &self.items.get(key).map(attributes_of) else { return };
        for index in INDEXES {
            let (partition_name, position_name) = key_names(Some(index));
            let keys = text(attributes, partition_name).zip(text(attributes, position_name));
            let Some((partition, position)) = keys else { continue };
            let has_facets = matches!(index, Index::Feed | Index::WorkspaceFeed);
            let facets = attributes.get("facets").filter(|_| has_facets).cloned().map(Box::new);

            let entry = Entry { index, partition: partition.into(), position: position.into() };
            self.indexes.insert(entry.clone(), (key.clone(), facets));
            self.indexed.entry(key.clone()).or_default().push(entry);
        }
    }

    /// The rows of the index that the sweeps and the dispatcher read.
    pub fn due(&self) -> impl Iterator<Item = &Entry> {
        self.indexes.keys().take_while(|entry| entry.index == Index::Due)
    }

    pub fn query(&self, query: &Query) -> Rows<Attributes> {
        let (first, last) = (&query.range.first, &query.range.last);
        let rows: Box<dyn DoubleEndedIterator<Item = Attributes>> = match query.index {
            Some(index) => {
                let at = |position: &String| Entry {
                    index,
                    partition: query.partition.clone(),
                    position: position.clone(),
                };
                Box::new(self.indexes.range(at(first)..=at(last)).map(
                    move |(entry, (key, facets))| {
                        let (mut row, (partition, position)) =
                            (key.encode(), key_names(Some(index)));
                        set_text(&mut row, partition, &entry.partition);
                        set_text(&mut row, position, &entry.position);
                        row.extend(facets.clone().map(|facets| ("facets".to_owned(), *facets)));
                        row
                    },
                ))
            }
            None => {
                let is_wanted = |key: &Key| {
                    key.partition() == query.partition && (first..=last).contains(&&key.id)
                };
                Box::new(
                    self.near(query)
                        .filter(move |(key, _)| is_wanted(key))
                        .map(|(_, it)| attributes_of(it)),
                )
            }
        };
        let rows: Vec<_> = if query.ascending {
            rows.take(query.limit).collect()
        } else {
            rows.rev().take(query.limit).collect()
        };
        Rows { more: rows.len() == query.limit, rows }
    }

    /// The items of the query's range, if its partition names a workspace, and else all.
    fn near(&self, query: &Query) -> Range<'_, Key, Stored> {
        let mut parts = query.partition.split('#');
        let family = parts.next().unwrap().parse().unwrap();
        let Some(workspace) = parts.next() else { return self.items.range::<Key, _>(..) };
        let at =
            |id: &String| Key { family, workspace: workspace.parse().unwrap(), id: id.clone() };
        self.items.range(at(&query.range.first)..=at(&query.range.last))
    }
}

/// A page of the work table or the wake table.
pub fn scan(table: &BTreeMap<String, Attributes>, after: Option<&str>, limit: usize) -> WorkPage {
    let start = after.map_or(Bound::Unbounded, Bound::Excluded);
    let page: Vec<_> = table.range::<str, _>((start, Bound::Unbounded)).take(limit).collect();
    WorkPage {
        next: page.last().filter(|_| page.len() == limit).map(|(key, _)| (*key).clone()),
        rows: page.into_iter().map(|(_, row)| row.clone()).collect(),
    }
}

/// The item of the records table that an action concerns.
pub fn key_of(action: &Action) -> Option<Key> {
    match action {
        Action::Put { item, .. } => Key::decode(item),
        Action::Delete { key, .. } | Action::Check { key, .. } => Some(key.clone()),
        Action::PutWork(_) | Action::PutWake(_) => None,
    }
}
