//! Finds the merge base: the kit as the project got it.
//!
//! cargo-generate records no commit, so before a first upgrade the base has to be worked out. A wrong
//! one is costly. A base that holds an edit of the team's loses that edit, and a base that is too late
//! drops changes of the kit's. So the project's own commits are never a base unless they are known to
//! be unedited, and of equally good commits of the kit the oldest is taken.

use std::collections::HashSet;

use anyhow::{Error, Result, anyhow, ensure};
use kit_project::Project;
use similar::{ChangeTag, TextDiff};

use super::manifest::KitRecord;
use super::source::Source;
use super::version::Version;
use super::{changelog, generate};
use crate::git::{Repository, Tree};

/// The branch on which the recipe of kit 0.1 keeps the kit as it was generated.
const KIT_BRANCH: &str = "refs/heads/kit";

pub struct Base {
    /// As the project would have them.
    pub files: Tree,
    pub changelog: Option<String>,
    /// Where it was found, in words.
    pub origin: String,
}

struct Search<'a> {
    project: &'a Project,
    repository: Repository,
    current: &'a KitRecord,
    source: &'a Source,
}

pub fn find(project: &Project, current: &KitRecord, source: &Source, given: Option<&str>) -> Result<Base> {
    let search = Search { project, repository: Repository::at(&project.root), current, source };
    if let Some(given) = given {
        return search.given(given);
    }
    let candidates = commits_with_version(&source.repository, &source.history, &current.version)?;
    if let Some(commit) = search.known_commit(&candidates)? {
        return search.source_commit(commit);
    }
    let kit_branch = search.kit_branch()?;
    let reference = match &kit_branch {
        Some(files) => files.clone(),
        None => search.least_edited_files()?,
    };
    if let Some(base) = search.best_match(&candidates, &reference)? {
        return Ok(base);
    }
    let files = kit_branch.ok_or_else(|| search.not_found())?;
    Ok(Base { files, changelog: None, origin: "the branch `kit`".into() })
}

impl Search<'_> {
    /// The base that `--base` names.
    fn given(&self, given: &str) -> Result<Base> {
        let (files, origin) = match self.repository.commit(given) {
            Some(commit) => {
                let mut files = self.repository.tree(&commit)?;
                // If the commit has files of the team's after all, they must not pass for ones that the kit deleted.
                files.retain(|path, _| path.starts_with("crates/kit/") || self.source.files.contains_key(path));
                (files, format!("its own commit {commit:.10}"))
            }
            None => (Source::fetch(given)?.files, format!("what is in {given}")),
        };
        ensure!(
            KitRecord::of(&files).is_some_and(|record| record.version <= self.current.version),
            "--base must name kit {} or an earlier one, and {given} does not.",
            self.current.version
        );
        self.base_from(&files, origin)
    }

    /// The commit that the last upgrade recorded, or else the newest that a clone shares with the kit.
    fn known_commit<'c>(&self, candidates: &'c [String]) -> Result<Option<&'c String>> {
        if self.current.commit.is_some() {
            return Ok(candidates.iter().find(|commit| Some(*commit) == self.current.commit.as_ref()));
        }
        let own: HashSet<String> = self.repository.history()?.into_iter().collect();
        Ok(candidates.iter().find(|commit| own.contains(*commit)))
    }

    /// The files on the `kit` branch, if the recipe generated them for this version and they were merged.
    fn kit_branch(&self) -> Result<Option<Tree>> {
        // The recipe starts the branch at the project's first commit, which may hold edits.
        let is_generated = self.repository.commit(&format!("{KIT_BRANCH}~")).is_some();
        if !is_generated || self.repository.run(["merge-base", "--is-ancestor", KIT_BRANCH, "HEAD"]).is_err() {
            return Ok(None);
        }
        let subject = self.repository.run(["log", "-1", "--format=%s", KIT_BRANCH, "--"])?;
        let files = self.repository.tree(KIT_BRANCH)?;
        Ok((subject == "Take in a later kit" && self.has_current_version(&files)).then_some(files))
    }

    /// The project's first commit if the project has not been upgraded since, and else its last.
    fn least_edited_files(&self) -> Result<Tree> {
        let first = self.repository.tree(&self.first_commit()?)?;
        if self.has_current_version(&first) && self.current.commit.is_none() {
            Ok(first)
        } else {
            self.repository.tree("HEAD")
        }
    }

    fn first_commit(&self) -> Result<String> {
        let commits = self.repository.run(["rev-list", "HEAD", "--", "Cargo.toml"])?;
        Ok(commits.lines().last().unwrap_or("HEAD").into())
    }

    fn has_current_version(&self, files: &Tree) -> bool {
        KitRecord::of(files).is_some_and(|record| record.version == self.current.version)
    }

    /// The candidate that has the most files of `reference`, and of those the fewest lines that differ.
    fn best_match(&self, candidates: &[String], reference: &Tree) -> Result<Option<Base>> {
        let mut bases = Vec::new();
        for commit in candidates.iter().rev() {
            let base = self.source_commit(commit)?;
            bases.push((common_files(&base.files, reference).filter(|(a, b)| a == b).count(), base));
        }
        let most = bases.iter().map(|(same, _)| *same).max();
        bases.retain(|(same, _)| Some(*same) == most);
        // Of several minimums this takes the first, which is the oldest.
        let best = bases.into_iter().map(|(_, base)| base).min_by_key(|base| differing_lines(&base.files, reference));

        // A source without history may be a later commit with the same version number. Its changes
        // would then pass for edits of the team's, and be dropped.
        let is_snapshot = self.source.history.len() == 1 && self.source.record.commit.is_some();
        let is_exact = |base: &Base| {
            common_files(&base.files, reference).all(|(a, b)| a == b)
                && base.files.keys().all(|path| reference.contains_key(path))
        };
        Ok(best.filter(|base| !is_snapshot || is_exact(base)))
    }

    fn source_commit(&self, commit: &str) -> Result<Base> {
        self.base_from(&self.source.repository.tree(commit)?, format!("the kit's commit {commit:.10}"))
    }

    fn base_from(&self, kit: &Tree, origin: String) -> Result<Base> {
        Ok(Base { files: generate::files_for(self.project, kit)?, changelog: changelog::of(kit), origin })
    }

    fn not_found(&self) -> Error {
        let first = self.first_commit().unwrap_or_default();
        anyhow!(
            "nothing was changed, because that kit's history lacks the commit that this project's kit {} came from. \
             Without it, your edits cannot be told from the kit's. Do one of these:\n  \
             - Name the kit's repository with its whole history.\n  \
             - Add `--base PATH`, with a copy of the kit that you started from or last took in.\n  \
             - Add `--base {first:.10}`, if that first commit of yours is the project exactly as it was generated. \
             An edit that you made before that commit would be lost.",
            self.current.version
        )
    }
}

fn commits_with_version(repository: &Repository, commits: &[String], version: &Version) -> Result<Vec<String>> {
    let names: Vec<String> = commits.iter().map(|commit| format!("{commit}:Cargo.toml")).collect();
    let has_version = |manifest: &Option<Vec<u8>>| {
        let text = String::from_utf8_lossy(manifest.as_deref().unwrap_or_default());
        KitRecord::read(&text).is_ok_and(|record| record.version == *version)
    };
    let manifests = commits.iter().zip(repository.read_objects(&names)?);
    Ok(manifests.filter(|(_, manifest)| has_version(manifest)).map(|(commit, _)| commit.clone()).collect())
}

/// Both contents of each file that both trees have, but for the lock file, which cargo rewrites.
fn common_files<'a>(a: &'a Tree, b: &'a Tree) -> impl Iterator<Item = (&'a [u8], &'a [u8])> {
    let files = a.iter().filter(|(path, _)| *path != "Cargo.lock");
    files.filter_map(|(path, file)| Some((&*file.contents, &*b.get(path)?.contents)))
}

fn differing_lines(a: &Tree, b: &Tree) -> usize {
    let count = |(a, b)| {
        let (a, b) = (String::from_utf8_lossy(a), String::from_utf8_lossy(b));
        TextDiff::from_lines(&*a, &*b).iter_all_changes().filter(|change| change.tag() != ChangeTag::Equal).count()
    };
    common_files(a, b).filter(|(a, b)| a != b).map(count).sum()
}
