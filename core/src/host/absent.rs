use super::*;
use crate::Error;

/// Stands for whatever a platform lacks.
pub struct Absent;

impl Http for Absent {
    fn post(&self, _: HttpRequest) -> Task<'_, std::result::Result<HttpResponse, String>> {
        Box::pin(async { Err("this host has no network".to_owned()) })
    }
}

impl Process for Absent {
    fn run(&self, _: ProcessRequest) -> Task<'_, Result<ProcessOutput>> {
        let message = "Commands can only be run from the command line. Name an endpoint instead.";
        Box::pin(async move { Err(Error::usage("no-subprocess", message)) })
    }
}

impl Callback for Absent {
    fn complete(&self, _: CallbackRequest) -> Task<'_, Result<String>> {
        let message = "No model function was given. Pass one, or name an endpoint.";
        Box::pin(async move { Err(Error::usage("no-model", message)) })
    }
}

impl Git for Absent {
    fn run(&self, _: &[&str]) -> Result<Option<Vec<u8>>> {
        Err(Error::usage("no-git", "Git revisions can only be read from the command line. Pass two files."))
    }
}

impl Progress for Absent {
    fn emit(&self, _: ProgressEvent) {}
}

impl Cancel for Absent {
    fn requested(&self) -> bool {
        false
    }
}
