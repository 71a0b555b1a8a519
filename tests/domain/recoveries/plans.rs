//! What a recovery may be asked to do.

use RecoveryAction::{Dismiss, Reauthorize, Resend, Restore, Retry};
use rhythm::domain::audit::Attribution;
use rhythm::domain::context::RuleContext;
use rhythm::domain::finding::FindingKind;
use rhythm::domain::recovery::plan::Pick;
use rhythm::domain::sending::Reason;

use super::*;

const ACTIONS: [RecoveryAction; 5] = [Retry, Dismiss, Restore, Reauthorize, Resend];

type Choice = fn(&mut Plan);

#[test]
fn a_choice_is_refused_by_name_for_each_action_that_it_would_not_affect() {
    let of_deliveries = &[Retry, Dismiss, Restore, Resend][..];
    let choices: [(&str, Choice, &[RecoveryAction]); 13] = [
        ("", |it| it.canary = Some(0), &ACTIONS),
        ("dismiss_created_until", |it| it.dismiss_created_until = Some(START), &[Retry]),
        (
            "resend_possibly_delivered",
            |it| it.resend_possibly_delivered = true,
            &[Retry, Reauthorize, Resend],
        ),
        ("canary", |it| it.canary = Some(1), &[Retry, Reauthorize, Resend]),
        ("filter.reason", |it| it.selection.reason = Some(Reason::Expired), &[Resend]),
        ("filter.reason", |it| it.selection.reason = Some(Reason::Exhausted), &[]),
        ("filter.reference", |it| it.selection.reference = Some("a".into()), &[Resend]),
        ("filter.kind", |it| it.selection.kind = Some(FindingKind::Abandoned), &[Reauthorize]),
        ("filter.channel", |it| it.selection.channel = Some("email".into()), of_deliveries),
        ("filter.created_since", |it| it.selection.created.since = Some(START), of_deliveries),
        ("filter.created_until", |it| it.selection.created.until = Some(START), of_deliveries),
        ("filter.dismissed", |it| it.selection.dismissed = true, &[Retry, Restore]),
        (
            "filter.dismissed",
            |it| it.selection.dismissed = false,
            &[Retry, Dismiss, Reauthorize, Resend],
        ),
    ];
    for (field, choose, affected) in choices {
        for action in ACTIONS {
            let mut plan = Plan::to(action);
            choose(&mut plan);
            let expected = (!affected.contains(&action)).then(|| field.to_owned());
            assert_eq!(invalid_field(plan.check()), expected, "{action}");
        }
    }
}

#[test]
fn only_hq_reauthorizes_and_only_a_workspace_resends() {
    let refused = |owner| {
        let is_refused = |it: &RecoveryAction| Plan::to(*it).check_for(owner).is_err();
        Vec::from_iter(ACTIONS.into_iter().filter(is_refused))
    };
    let workspace = acme().id;
    assert_eq!([refused(None), refused(Some(&workspace))], [[Resend], [Reauthorize]]);
}

#[test]
fn a_recovery_needs_a_reason_unless_it_is_dry_and_picks_at_most_500() {
    let dry_run = Plan { dry_run: true, ..retry() };
    let without_reason =
        |plan| Recovery::start(None, plan, None, Attribution::new("al", None).unwrap(), &at(0));
    assert_eq!(
        [retry(), dry_run].map(without_reason).map(invalid_field),
        [Some("reason".into()), None]
    );

    let pick = Pick { workspace: acme().id, id: delivery().id.into(), generation: None };
    let picking =
        |count| Recovery::start(None, retry(), Some(vec![pick.clone(); count]), OPERATOR, &at(0));
    assert_eq!([0, 1, 500, 501].map(|count| picking(count).is_ok()), [false, true, true, false]);
}

#[test]
fn a_recovery_is_kept_as_long_as_the_audit_trail_and_for_at_least_30_days() {
    let brief = policy(&[("AuditRetentionDays", "1")]).unwrap();
    let context = RuleContext { policy: &brief, ..at(0) };
    let recovery = Recovery::start(None, retry(), None, OPERATOR, &context).unwrap();
    assert_eq!(recovery.keep_until, time(30 * DAY));
    assert_eq!(started(retry()).keep_until, time(401 * DAY));
    assert_eq!(started(Plan { dry_run: true, ..retry() }).keep_until, time(2 * DAY));
    let mark = recovery.mark(&line_to("slack", 0), Fate::Pending, None, START);
    assert_eq!(mark.keep_until, time(14 * DAY));
}

#[test]
fn what_it_does_to_a_record_is_audited_under_its_id() {
    let (recovery, letter) = (started(retry()), exhausted(&delivery()));
    let retried = recover(&letter, &acme(), Remedy::Retry, 1, recovery.attribution(), &at(DAY));
    let entry = audits_among(&retried.unwrap().changed().also).remove(0);
    assert_eq!((entry.recovery, entry.reason), (Some(recovery.id), recovery.reason));
    assert_eq!(entry.keep_until, time(401 * DAY));
}
