//! Refuses the few system calls that lead past the namespaces.

use std::collections::BTreeMap;

use nix::libc;
use seccompiler::SeccompCmpArgLen::Dword;
use seccompiler::{BpfProgram, SeccompAction, SeccompCmpOp, SeccompCondition, SeccompFilter, SeccompRule};

/// On x86-64, each call has a second number with this bit set, for the x32 ABI.
const X32: i64 = 0x4000_0000;

pub(crate) fn filter() -> Result<(), seccompiler::Error> {
    let where_first_argument =
        |test, value| SeccompRule::new(vec![SeccompCondition::new(0, Dword, test, value)?]).map(|rule| vec![rule]);
    let new_user = libc::CLONE_NEWUSER as u64;
    let makes_a_user_namespace = || where_first_argument(SeccompCmpOp::MaskedEq(new_user), new_user);
    let refused = [
        // The operator's keyring is inherited, and belongs to no namespace.
        (libc::SYS_keyctl, Vec::new()),
        (libc::SYS_add_key, Vec::new()),
        (libc::SYS_request_key, Vec::new()),
        (libc::SYS_bpf, Vec::new()),
        // A vsock reaches a virtual machine's host even without a network.
        (libc::SYS_socket, where_first_argument(SeccompCmpOp::Eq, libc::AF_VSOCK as u64)?),
        // In a new user namespace, a job could mount uncounted memory and reach much more of the kernel.
        (libc::SYS_unshare, makes_a_user_namespace()?),
        (libc::SYS_clone, makes_a_user_namespace()?),
        // seccomp cannot read the flags of `clone3`. On ENOSYS, programs fall back to `clone`.
        (libc::SYS_clone3, Vec::new()),
    ];
    let rules: BTreeMap<i64, Vec<SeccompRule>> =
        refused.into_iter().flat_map(|(call, rules)| [(call | X32, rules.clone()), (call, rules)]).collect();
    let refusal = SeccompAction::Errno(libc::ENOSYS.cast_unsigned());
    let filter = SeccompFilter::new(rules, SeccompAction::Allow, refusal, std::env::consts::ARCH.try_into()?)?;
    seccompiler::apply_filter(&BpfProgram::try_from(filter)?)
}
