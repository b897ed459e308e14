//! Which calls count, by their project and their model.

use std::path::Path;

use crate::calls::Log;

/// An empty list lets all pass. The texts are in lower case.
#[derive(Clone, Default)]
pub struct Filter {
    projects: Vec<String>,
    models: Vec<String>,
}

impl Filter {
    pub fn new<'a>(
        projects: impl Iterator<Item = &'a str>,
        models: impl Iterator<Item = &'a str>,
    ) -> Filter {
        let project = |text: &str| {
            let is_path = text.starts_with('.') || text.contains(['/', '\\']);
            let folder =
                std::path::absolute(text).ok().filter(|_| is_path && Path::new(text).is_dir());
            folder.map_or(text.to_owned(), |folder| tidy(&folder)).to_lowercase()
        };
        Filter {
            projects: projects.map(project).collect(),
            models: models.map(str::to_lowercase).collect(),
        }
    }

    pub fn has_project(&self, log: &Log) -> bool {
        let fits = |part: &String| {
            let mut folders =
                [&log.project].into_iter().chain(&log.repository).map(|it| it.to_lowercase());
            match Path::new(part).is_absolute() {
                true => folders.any(|folder| Path::new(&folder).starts_with(part)),
                false => folders.any(|folder| folder.contains(part)),
            }
        };
        self.projects.is_empty() || self.projects.iter().any(fits)
    }

    pub fn has_model(&self, name: &str) -> bool {
        self.models.is_empty() || self.models.iter().any(|part| name.to_lowercase().contains(part))
    }
}

/// As the hosts log a folder, which is with its links resolved.
fn tidy(folder: &Path) -> String {
    octet_common::files::real(folder).display().to_string()
}
