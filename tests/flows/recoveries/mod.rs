//! Recoveries, carried out by the real function.

mod crashes;
mod dead_letters;
mod findings;
mod looking;
mod throttling;
mod trials;
mod turns;

use std::collections::BTreeMap;
use std::time::Duration;

use rhythm::domain::delivery::Delivery;
use rhythm::store::item::Item;
use serde_json::{Value, json};

use crate::support::{Caller, Receiver, Stack, seed, text};

const RECOVERIES: &str = "/v1/hq/recoveries";
const MINUTE: Duration = Duration::from_secs(60);

/// Dead letters in workspaces that all send to one receiver.
struct Outage {
    stack: Stack,
    receiver: Receiver,
    operator: Caller,
    workspace: String,
    /// The nth is n minutes old. One in twenty, starting with the first, is possibly delivered.
    letters: Vec<Delivery>,
}

impl Outage {
    /// The first workspace has this name, and the others a number after it.
    async fn across(stack: Stack, name: &str, workspaces: usize, count: usize) -> Outage {
        let (seeder, receiver) = (&stack.seeder, Receiver::answering(200).await);
        let names = std::iter::once(name.to_owned()).chain((1..).map(|it| format!("{name}-{it}")));
        let tenants: Vec<_> = names.take(workspaces).map(|it| seeder.workspace(&it)).collect();
        let letter = |number: usize| {
            let tenant = &tenants[number % workspaces];
            seeder.delivery(tenant, MINUTE * number as u32, &seed::outage_report(number))
        };
        let letters: Vec<_> = (0..count).map(letter).collect();
        let mut items: Vec<Item> = letters.iter().cloned().map(Item::from).collect();
        for tenant in tenants {
            items.push(seeder.destination(&tenant, &receiver.url).await.into());
            items.push(tenant.into());
        }
        seeder.store(&items).await;
        let operator = stack.staff("operator");
        Outage { stack, receiver, operator, workspace: name.to_owned(), letters }
    }

    async fn of(workspace: &str, count: usize) -> Outage {
        Outage::across(Stack::shared().await, workspace, 1, count).await
    }

    /// A retry of the first workspace's, but for what `choices` says.
    fn request(&self, choices: Value) -> Value {
        let mut body =
            json!({"action": "retry", "filter": {"workspace": self.workspace}, "reason": "Mended"});
        body.as_object_mut().unwrap().extend(choices.as_object().unwrap().clone());
        body
    }

    /// Returns the recovery's path.
    async fn start(&self, choices: Value) -> String {
        let started = self.operator.post(RECOVERIES, self.request(choices)).await.expect(202);
        format!("{RECOVERIES}/{}", text(&started["id"]))
    }

    async fn until_state(&self, path: &str, state: &str) -> Value {
        self.operator.until(path, |recovery| recovery["state"] == state).await
    }

    /// Runs the schedules too, for records that a lane holds or that take their time.
    async fn until_done(&self, path: &str) -> Value {
        crate::support::eventually("the recovery to be done", async || {
            self.stack.invoke("DispatchFunction", json!({})).await;
            Some(self.operator.get(path).await.expect(200)).filter(|it| it["state"] == "done")
        })
        .await
    }

    async fn run(&self, choices: Value) -> Value {
        self.until_done(&self.start(choices).await).await
    }

    /// Between the letter with this number and the one before it.
    fn created_from(&self, number: usize) -> String {
        (self.letters[number].created_at + MINUTE / 2).to_string()
    }

    /// How often each letter reached the receiver, by its number.
    fn arrivals(&self) -> BTreeMap<usize, usize> {
        let mut arrivals = BTreeMap::new();
        for request in self.receiver.requests() {
            let id = request.header("webhook-id");
            let number = self.letters.iter().position(|it| it.id.as_ref() == id).unwrap();
            *arrivals.entry(number).or_default() += 1;
        }
        arrivals
    }
}

fn once_each(numbers: impl IntoIterator<Item = usize>) -> BTreeMap<usize, usize> {
    numbers.into_iter().map(|number| (number, 1)).collect()
}

fn is_certain(number: &usize) -> bool {
    !number.is_multiple_of(20)
}

/// The counts that are not zero.
fn counts(recovery: &Value) -> Value {
    let mut counts = recovery["counts"].as_object().unwrap().clone();
    counts.retain(|_, count| *count != 0);
    counts.into()
}
