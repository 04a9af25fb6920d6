// The embedded content, with what is worked out from it once.

/**
 * A subject as the list needs it.
 * @typedef {object} Entry
 * @property {Subject} subject
 * @property {string} key
 * @property {string} kind
 * @property {string} name
 * @property {Map<string, number>} problems Counted by type.
 * @property {number} gravity The greater comes first.
 * @property {string} ownText What a search finds it by, in lower case.
 * @property {string} membersText The same of its members, one a line.
 */

export class Model {
  /** @param {Content} content */
  constructor(content) {
    this.content = content;
    /** The gravest first. */
    this.entries = content.subjects.map((subject) => this.entryOf(subject)).sort((a, b) => b.gravity - a.gravity);
    this.byKey = new Map(this.entries.map((entry) => [entry.key, entry]));
    this.byObject = new Map(this.entries.map((entry) => [entry.subject.object, entry]));
  }

  /** @param {number} object */
  kindOf(object) {
    return this.content.objects[object][0];
  }

  /** @param {number} object */
  nameOf(object) {
    const [, namespace, name, cluster] = this.content.objects[object];
    return `${namespace && `${namespace}/`}${name}${cluster && ` in ${cluster}`}`;
  }

  /** @param {number} object */
  titleOf(object) {
    return `${this.kindOf(object)} ${this.nameOf(object)}`;
  }

  /**
   * @param {Subject} subject
   * @returns {Entry}
   */
  entryOf(subject) {
    const kind = subject.object === null ? "Cluster" : this.kindOf(subject.object);
    const name = subject.object === null ? "cluster-scoped objects" : this.nameOf(subject.object);
    /** @type {Map<string, number>} */
    const problems = new Map();
    for (const { type, items } of subject.findings.filter((group) => group.isProblem)) {
      problems.set(type, (problems.get(type) ?? 0) + items.length);
    }
    const states = subject.data.map((card) => card.state);
    const signs = [states.includes("Deleting"), states.includes("Exposed"), problems.size > 0, isInDoubt(subject)];
    const words = [kind, name, subject.tool, subject.namespace, ...Object.values(subject.labels)];
    return {
      subject,
      key: `${kind}/${name}`,
      kind,
      name,
      problems,
      gravity: signs.reduce((sum, sign) => 2 * sum + Number(sign), 0),
      ownText: [...words, ...problems.keys(), ...states].join(" ").toLowerCase(),
      membersText: subject.members
        .map((member) => this.titleOf(member))
        .join("\n")
        .toLowerCase(),
    };
  }

  /**
   * The entries that have every word themselves, and then those with a member of that name.
   * @param {string} query
   * @returns {{entry: Entry, member?: number}[]}
   */
  search(query) {
    const phrase = query.trim().toLowerCase();
    const words = phrase.split(/\s+/);
    const [own, byMember] = /** @type {{entry: Entry, member?: number}[][]} */ ([[], []]);
    for (const entry of this.entries) {
      if (words.every((word) => entry.ownText.includes(word))) {
        own.push({ entry });
      } else if (entry.membersText.includes(phrase)) {
        const line = entry.membersText.slice(0, entry.membersText.indexOf(phrase)).split("\n").length - 1;
        byMember.push({ entry, member: entry.subject.members[line] });
      }
    }
    return [...own, ...byMember];
  }
}

/**
 * Whether something of it couldn't be checked, so that it must not be called clean.
 * @param {Subject} subject
 */
export function isInDoubt(subject) {
  return (
    subject.whyUnchecked !== null || subject.findings.some(({ type }) => ["Undetermined", "Remote"].includes(type))
  );
}

/** @param {string} packed Base64 of gzipped JSON. */
export async function unpack(packed) {
  const text = atob(packed);
  const bytes = new Uint8Array(text.length).map((_, position) => text.charCodeAt(position));
  const json = new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"));
  return new Model(await new Response(json).json());
}
