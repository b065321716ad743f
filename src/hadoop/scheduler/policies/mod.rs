//! The built-in policies, and the parts that they share.
//!
//! FIFO and round-robin keep their jobs in a `job_order`. Fair and Capacity keep a `tree` of queues in order of `rank`,
//! behind a `gate` that holds back the jobs over a limit. Those that preempt work out `shares` and choose `victims`.
//!
//! - Under YARN, Fair and Capacity reserve nodes by Hadoop's rules. FIFO keeps free room only with preemption: if the job
//!   whose turn it is asks for a container that fits on no node, on each node that could hold it.
//! - Only Capacity and Hadoop 3's Fair preempt an ApplicationMaster, and at most one of each job.
//! - Under Fair and Capacity, a job that has once lost all its running maps, or all its reduces, keeps the oldest of each
//!   from then on. Freed room can go back to the victim, which would otherwise never end a task.
//! - Each leaf may run one master, under Fair perhaps only once no task runs.
//!   Beyond that, masters leave room for a task below every maximum, and hold at most
//!   three quarters of the cluster unless a queue's `max_master_share` is higher. Under FIFO and round-robin they hold half.
//! - A queue or user that runs no task is given one, even if lost nodes have shrunk its limit below that.
//!
//! A decision or an update takes time in the logarithm of the queues and jobs, plus one step for each running job that
//! passes the node over. Jobs behind a limit cost nothing while they wait. A review for preemption visits the queues that
//! run jobs, and is booked only after a change or for a timeout. Fair looks for starvation one `update-interval` less often
//! for each 100 such queues. When a YARN Fair queue starts or stops running jobs, its siblings that have a minimum or a
//! maximum are visited. A queue that waits only for an ApplicationMaster costs a short step in each decision, or a whole
//! visit if the workload's masters differ in size.

mod capacity;
mod fair;
mod fifo;
mod gate;
mod job_order;
mod leaf;
mod load;
mod rank;
mod round_robin;
mod shares;
mod summary;
mod tiers;
mod tree;
mod victims;

use super::Policies;

pub(super) fn register(policies: &mut Policies) {
    policies.register("fifo", fifo::Fifo::new);
    policies.register("fair", fair::Fair::new);
    policies.register("capacity", capacity::Capacity::new);
    policies.register("round-robin", round_robin::RoundRobin::new);
}
