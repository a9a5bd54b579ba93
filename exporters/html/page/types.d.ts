// What exporters/html writes into the page. Times are in seconds, and null is "not measured".

declare const Chart: typeof import("chart.js").Chart;

/** An index into `names`, or -1 for none. */
type FunctionNumber = number;

interface Efficiencies {
  parallel: number | null;
  hybrid: number | null;
  loadBalance: number | null;
  betweenNodes: number | null;
  withinNodes: number | null;
  communication: number | null;
  serialisation: number | null;
  transfer: number | null;
}

interface Finding {
  kind: string;
  severity: "error" | "cost" | "note";
  ranks: string;
  message: string;
  costSeconds: number;
  errorSeconds: number;
  evidence: string[];
  advice: string;
  prediction: string;
  function: FunctionNumber;
}

interface Cause {
  function: FunctionNumber;
  ranks: string;
  hasMoreRanks: boolean;
  seconds: number;
  errorSeconds: number;
  propagatedSeconds: number;
  blocked: boolean;
  slowdown: number | null;
  waitCall: string;
  waitKind: string;
  balancedSeconds: number;
}

interface FunctionRow {
  function: FunctionNumber;
  module: string;
  file: string;
  seconds: {
    min: number;
    mean: number;
    max: number;
    sum: number;
    minRank: number;
    maxRank: number;
  };
  errorSeconds: number;
  blockedSeconds: number;
  counters: (number | null)[];
  ipc: number | null;
  criticalSeconds: number | null;
  lines: { place: string; seconds: number }[];
}

interface SiteRow {
  call: string;
  caller: string;
  place: string;
  count: number;
  bytes: number;
  seconds: number;
  estimated: boolean;
  waiting: number;
  unsplit: number;
}

interface RegionRow {
  name: string;
  visits: number;
  seconds: number;
  efficiency: Efficiencies;
  cause: FunctionNumber;
}

/** Lists hold a number for each column, or none if all are 0. Shares are in thousandths. */
interface TimelineRow {
  first: number;
  last: number;
  ranks: number;
  layers: ArrayLike<number>[];
  functions: ArrayLike<FunctionNumber>[];
  functionShares: ArrayLike<number>[];
  /** A rate times the unit is events for each rank and second. */
  counters: { unit: number; rates: number[] }[];
}

interface Columns {
  start: number;
  step: number;
  columns: number;
}

interface EpisodeData extends Columns {
  typical: boolean;
  ranks: number;
  /** Each span is its ticks, layer, and function or call; then for a wait kind, partner, culprit. */
  rows: { rank: number; spans: number[] }[];
}

/** The cells above 0, numbered row by row, and the sum of what has no known column. */
interface Matrix {
  cells: number[];
  values: number[];
  elsewhere: number;
}

interface TimeSplit {
  useful: number;
  runtime: number;
  transfer: number;
  unsplit: number;
  waiting: number;
}

interface Places {
  labels: string[];
  perBlock: number;
  times: TimeSplit[];
  bytes: Matrix;
  messages: Matrix;
  blame: Matrix;
}

interface PageData {
  job: {
    state: string;
    id: string;
    name: string;
    command: string[];
    exitStatus: number | null;
    ending: string;
    ranks: number;
    /** If not, what is called transfer below is all the time in MPI. */
    waitsMeasured: boolean;
    pausedSeconds: number;
    instructionCounter: number | null;
    cycleCounter: number | null;
    ranksReporting: number;
    nodes: number;
    startSeconds: number;
    elapsedSeconds: number;
    mpiLibrary: string;
    version: string;
    counters: string[];
    sampleRateHz: number;
    ticksPerSecond: number;
    clockErrorSeconds: number;
  };
  names: { full: string[]; brief: string[] };
  verdict: { headline: string; isAlarm: boolean; cause: string[]; prediction: string };
  findings: Finding[];
  notices: string[];
  efficiency: Efficiencies;
  threads: { count: number; openmp: number; serial: number; region: number } | null;
  /** Unless the job completed. Frames start with the innermost. */
  stacks: { ranks: string; frames: string[] }[];
  time: TimeSplit & {
    core: number;
    waitKinds: { name: string; seconds: number }[];
  };
  counters: (number | null)[];
  idealNetworkSeconds: number | null;
  causes: Cause[];
  unexplainedSeconds: number;
  functions: FunctionRow[];
  functionCount: number;
  /** Longest first. */
  calls: string[];
  sites: SiteRow[];
  siteCount: number;
  regions: RegionRow[];
  timeline: Columns & { rows: TimelineRow[]; episodes: EpisodeData[]; calls: string[] };
  /** Parents come first, and frame 0 is the root. Times include the frames called. */
  flame: [
    parent: number,
    function: FunctionNumber,
    seconds: number,
    mpiSeconds: number,
    imbalance: number | null,
  ][];
  places: { rank: Places; node: Places; hosts: { name: string; ranks: string }[] };
  messageSizes: { bucket: number; count: number }[];
}

// What the page's own modules share.

interface Span {
  from: number;
  to: number;
  layer: number;
  call: string;
  wait?: { kind: string; partner: number; culprit: number };
}

interface SheetRow extends TimelineRow {
  spans?: Span[];
}

/** Rows over columns of time: the whole run's bins, or an episode's ticks. */
interface Sheet extends Columns {
  title: string;
  episode?: EpisodeData;
  rows: SheetRow[];
}

interface Series {
  name: string;
  colour: string;
}

interface Evidence {
  function?: FunctionNumber;
  ranks?: string;
  episode?: boolean;
}

interface TableColumn<Row> {
  title: string;
  hint?: string;
  value: (row: Row) => number | string | null;
  show?: (row: Row) => Node | string;
  isText?: boolean;
}
