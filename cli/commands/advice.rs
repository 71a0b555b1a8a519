//! What a caller can do about one record now.

use rhythm::contract::{Delivery, Obligation};
use rhythm::domain::delivery::bounce::BounceKind;
use rhythm::domain::lane::waiting::WaitReason;
use rhythm::domain::sending::Cause;

use super::explain::{self, Record, Story};
use super::standing::{Caller, Standing};

/// What its cause means, and what would help.
pub fn about(story: &Story, standing: Standing) -> Option<String> {
    // Most causes' advice is to send it again, which only some can do, and only once it has failed.
    let can_send_again = story.has_failed()
        && ((standing.can_reauthorize() && !story.is_erased())
            || (story.is_dead_letter() && standing.can_retry())
            || (story.is_resendable() && !standing.is_suspended));
    let cause = story.cause().and_then(|cause| {
        let can_follow = can_send_again || cause.known().is_some_and(only_needs_mending);
        if can_follow { explain::advice(cause) } else { explain::meaning(cause) }
    });
    if story.has_failed() {
        return cause;
    }
    match (cause, about_its_lane(story, standing)) {
        (Some(cause), Some(lane)) => Some(format!("{cause} {lane}")),
        (Some(cause), None) => Some(format!("{cause} It is tried again by itself.")),
        (None, lane) => lane,
    }
}

/// Whether its advice is only about what to mend, and so holds for anyone at any time.
fn only_needs_mending(cause: Cause) -> bool {
    use Cause::{AddressBlocked, BadReply, BadRequest, NotFound, Redirect, Unauthorized};
    matches!(cause, AddressBlocked | BadReply | BadRequest | NotFound | Redirect | Unauthorized)
}

/// What would make it go sooner.
fn about_its_lane(story: &Story, standing: Standing) -> Option<String> {
    let (workspace, destination, caller) = (story.workspace, story.destination, standing.caller);
    let resume = match caller {
        Caller::Key { .. } => {
            format!("`rhythm destinations resume {destination}`, with a manage key,")
        }
        Caller::Staff(_) if caller.is_operator() => {
            format!("`rhythm destinations resume {destination} -w {workspace} --reason ...`")
        }
        Caller::Staff(_) => "an operator or the workspace".to_owned(),
    };
    Some(match story.waiting?.reason.known()? {
        WaitReason::Backoff => format!(
            "It is tried again by itself. If the destination is repaired, {resume} can cut a long \
             wait short."
        ),
        WaitReason::Paced => {
            "Held work goes by itself, oldest first, at its destination's pace.".to_owned()
        }
        WaitReason::Down => format!(
            "Held work goes by itself once a probe succeeds, and fails if its hold ends first. \
             If the destination is repaired, {resume} can send a probe now."
        ),
        WaitReason::Paused => format!(
            "Nothing is sent until the pause ends, or {resume} ends it. Only staff can end a pause by staff."
        ),
        WaitReason::Suspended => {
            format!(
                "It goes when the suspension ends, unless its hold ends first. {}",
                standing.way_to_resume(workspace)
            )
        }
    })
}

/// The commands that would work now, or else who can act.
pub fn next_steps(record: &Record, standing: Standing) -> Vec<String> {
    let (story, mut steps) = (record.story(), Vec::new());
    if standing.is_suspended && story.has_failed() {
        let workspace = story.workspace;
        steps.push(format!("{workspace} is suspended, so nothing of it can be sent again."));
        steps.push(standing.way_to_resume(workspace));
    }
    match record {
        Record::Delivery(delivery) => {
            steps.extend(for_its_address(delivery, &story, standing.caller));
            steps.extend(for_delivery(delivery, &story, standing));
        }
        Record::Obligation(obligation) => steps.extend(for_obligation(obligation, standing)),
    }
    steps
}

/// The record does not say whether the suppression has been lifted since.
fn for_its_address(delivery: &Delivery, story: &Story, caller: Caller) -> Option<String> {
    let bounce = delivery.bounce.as_ref().and_then(|bounce| bounce.kind.known());
    let was_stopped = story.cause().is_some_and(|cause| *cause == Cause::AddressSuppressed);
    if !was_stopped && !bounce.is_some_and(BounceKind::suppresses) {
        return None;
    }
    let way = match caller {
        Caller::Key { can_manage: true } => "To lift that: rhythm suppressions lift ADDRESS",
        Caller::Key { can_manage: false } => "A key with the manage scope can lift that.",
        Caller::Staff(_) => "Only its workspace can lift that.",
    };
    Some(format!("Mail to its address was suppressed. {way}"))
}

fn for_delivery(delivery: &Delivery, story: &Story, standing: Standing) -> Option<String> {
    let (target, Standing { caller, is_suspended, .. }) = (story.target(), standing);
    if let Some(copy) = &delivery.resent_as {
        return Some(format!("It was sent again: rhythm show {}/{copy}", delivery.workspace));
    }
    if !story.is_dead_letter() {
        return (story.is_resendable() && !is_suspended).then(|| match caller {
            Caller::Key { .. } => format!("To send it again: rhythm resend {}", delivery.id),
            Caller::Staff(_) => "Only its workspace can send it again, as a new delivery.".into(),
        });
    }
    Some(match (caller.can_recover(), delivery.dismissed, is_suspended) {
        (true, true, _) => format!("To open it again: rhythm restore {target} --reason ..."),
        (true, false, true) => format!("To give it up: rhythm dismiss {target} --reason ..."),
        (true, false, false) => format!("To send it again: rhythm retry {target} --wait"),
        (false, ..) => format!("A dead letter is for {} to decide on.", caller.who_can_recover()),
    })
}

fn for_obligation(obligation: &Obligation, standing: Standing) -> Vec<String> {
    let Obligation { workspace, id, history, failure, open_finding, .. } = obligation;
    if failure.is_none() && open_finding.is_none() {
        return Vec::new();
    }
    if !standing.caller.is_operator() {
        let who = match standing.caller {
            Caller::Key { .. } => "the service's staff",
            Caller::Staff(_) => "an operator",
        };
        return vec![format!("It is for {who} to decide on.")];
    }
    if let (None, Some(finding)) = (failure, open_finding) {
        let finding = &finding.id;
        return vec![format!(
            "Once it is dealt with: rhythm resolve {workspace}/{finding} --reason ..."
        )];
    }
    let decision = format!("{workspace}/{id} --generation {} --reason ...", history.generation);
    let mut steps = Vec::new();
    if standing.can_reauthorize() && history.erased_at.is_none() {
        steps.push(format!("To send it again: rhythm reauthorize {decision} [--to DESTINATION]"));
    }
    steps.extend(ways_to_settle(&decision));
    steps
}

/// `decision` is the obligation and the options that both ways take.
pub fn ways_to_settle(decision: &str) -> [String; 2] {
    let settle = format!("rhythm settle {decision} --outcome");
    [
        format!("If it was done:   {settle} fulfilled --fulfilled-by application|staff"),
        format!("To call it off:   {settle} cancelled"),
    ]
}
