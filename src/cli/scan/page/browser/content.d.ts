// What `content.rs` writes. A number that stands for an object is its position in `Content.objects`.

interface Content {
  cluster: string;
  takenAt: string;
  isFiltered: boolean;
  objectsRead: number;
  totals: Record<string, number>;
  gaps: string[];
  labels: string[];
  subjects: Subject[];
  objects: [kind: string, namespace: string, name: string, cluster: string][];
}

interface Subject {
  object: number | null;
  tool: string | null;
  membership: string | null;
  namespace: string;
  labels: Record<string, string>;
  whyUnchecked: string | null;
  findings: FindingGroup[];
  data: DataCard[];
  parents: number[];
  members: number[];
  deletion: Deletion | null;
}

interface FindingGroup {
  type: string;
  isProblem: boolean;
  reason: string;
  message: string;
  items: { object: number; related: number[] }[];
}

interface DataCard {
  title: string;
  state: "Deleting" | "Exposed" | "Unknown" | "Manual";
  meaning: string;
  warnings: [condition: string, advice: string][];
  fix: string[];
}

interface Deletion {
  command: string;
  estimate: Estimate | null;
}

interface Estimate {
  headline: string;
  dangers: Explained[];
  worthALook: Explained[];
  others: { title: string; objects: number[] }[];
  assumptions: string[];
}

interface Explained {
  title: string;
  outcome: string;
  flags: string[];
  message: string;
}
