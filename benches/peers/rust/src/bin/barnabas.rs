//! barnabas, on one thread as it is designed to run. It has no setting for the size of a fetch.

use std::time::Duration;

use barnabas_client::{Consumer, Transport};
use barnabas_core::group::RangeAssignor;
use barnabas_tokio::tls::TokioTls;
use barnabas_tokio::{EARLIEST, IsolationLevel, StartOffset, Tokio};
use peers::{Job, Pass};
use rustls::RootCertStore;
use rustls::pki_types::CertificateDer;
use rustls::pki_types::pem::PemObject;

#[tokio::main(flavor = "current_thread")]
async fn main() {
    for job in peers::jobs("barnabas-tokio") {
        match job.optional("ca") {
            Some(ca) => consume(&job, trusting(ca)).await,
            None => consume(&job, Tokio).await,
        }
    }
}

fn trusting(ca: &str) -> TokioTls {
    let mut roots = RootCertStore::empty();
    roots.add(CertificateDer::from_pem_file(ca).expect("the CA's file")).expect("the CA");
    TokioTls::with_roots(roots)
}

async fn consume(job: &Job, transport: impl Transport) {
    let mut pass = Pass::new(job);
    let mut consumer = connect(job, transport).await;
    while pass.wants_more() {
        for records in consumer.poll().await.expect("poll") {
            for record in records.iter() {
                pass.record(record.offset(), record.key().as_deref(), record.value().as_deref());
                for (_, value) in record.headers().expect("headers") {
                    pass.header(value.as_deref());
                }
            }
        }
    }
    pass.answer();
}

async fn connect<T: Transport>(job: &Job, transport: T) -> Consumer<T> {
    let isolation = match job.reads_committed() {
        true => IsolationLevel::ReadCommitted,
        false => IsolationLevel::ReadUncommitted,
    };
    let (topic, builder) = (job.text("topic"), Consumer::builder(transport));
    let builder = builder.bootstrap([job.text("broker")]).client_id("race").isolation(isolation);
    let Some(group) = job.optional("group") else {
        return builder.assign_all(topic, StartOffset::At(0)).build().await.expect("client");
    };
    let mut consumer = builder.build().await.expect("client");
    consumer.set_auto_commit(Some(Duration::from_secs(5)));
    let subscribing =
        consumer.subscribe(group, vec![topic.into()], Box::new(RangeAssignor), EARLIEST);
    subscribing.await.expect("subscribe");
    consumer
}
