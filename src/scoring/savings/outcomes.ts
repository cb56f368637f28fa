// Recorded outcomes on rows that every model has, and what a cascade would have done on them.

import { hashText } from '../../core/hash.ts'
import { MIN_COVERAGE } from '../shared-samples.ts'
import { sum } from '../statistics.ts'

/** What a cascade needs to know of an outcome. A field is absent if it was not recorded. */
export interface Evidence {
  /** From `hashAnswer`. Null agrees with nothing. */
  answer?: number | null | undefined
  verified?: boolean | undefined
  /** What the check's own calls cost, in nano-dollars. */
  checkCost?: number | undefined
}

export interface Result {
  passed: boolean
  /** In nano-dollars. */
  cost: number
}

/** One model's outcomes, by row. It has `answers` and `verified` only if nearly all of them were recorded. */
export interface Column {
  passed: Uint8Array
  cost: Float64Array
  /** NaN, which equals nothing, stands for no answer. */
  answers: Float64Array | undefined
  verified: Uint8Array | undefined
  checkCost?: Float64Array | undefined
}

export interface OutcomeMatrix {
  models: string[]
  columns: Column[]
  /** Each row's cluster, which is held out whole and is one unit of evidence. They are numbered from 0. */
  clusterOfRow: Uint32Array
  /** Each row's share of its task, so that a task counts once however many draws it has. */
  weightOfRow: Float64Array
  tasksOfCluster: Float64Array
}

/** Where a row belongs. A cluster is a task, or several near-identical ones. Clusters must be numbered at random. */
export interface RowPlace {
  task: number
  cluster: number
}

export type Accept = 'agree' | 'verify'

/** The members are indices of columns. A chain of one is that model alone. */
export interface Chain {
  accept: Accept
  members: number[]
}

/** Answers are only compared within a row, so 30 bits are enough, and so small a number needs no memory of its own. */
export function hashAnswer(answer: string | null | undefined): Evidence['answer'] {
  if (answer === undefined) return undefined
  return answer === null || answer === '' ? null : hashText(answer) >>> 2
}

export function toColumn(outcomes: readonly (Result & Evidence)[]): Column {
  const isRecorded = (field: keyof Evidence): boolean =>
    outcomes.filter((outcome) => outcome[field] !== undefined).length >= MIN_COVERAGE * outcomes.length
  return {
    passed: Uint8Array.from(outcomes, ({ passed }) => Number(passed)),
    cost: Float64Array.from(outcomes, ({ cost }) => cost),
    answers: isRecorded('answer') ? Float64Array.from(outcomes, ({ answer }) => answer ?? Number.NaN) : undefined,
    verified: isRecorded('verified') ? Uint8Array.from(outcomes, ({ verified }) => Number(verified ?? 0)) : undefined,
    checkCost: outcomes.some(({ checkCost }) => checkCost)
      ? Float64Array.from(outcomes, ({ checkCost }) => checkCost ?? 0)
      : undefined,
  }
}

export function toMatrix(models: string[], columns: Column[], rows: readonly RowPlace[]): OutcomeMatrix {
  const clusters = [...new Set(rows.map(({ cluster }) => cluster))].sort((a, b) => a - b)
  const withoutGaps = new Map(clusters.map((cluster, index) => [cluster, index]))
  const rowsOfTask = new Map<number, number>()
  for (const { task } of rows) rowsOfTask.set(task, (rowsOfTask.get(task) ?? 0) + 1)
  const clusterOfRow = Uint32Array.from(rows, ({ cluster }) => withoutGaps.get(cluster) ?? 0)
  const weightOfRow = Float64Array.from(rows, ({ task }) => 1 / (rowsOfTask.get(task) ?? 1))
  const tasksOfCluster = new Float64Array(clusters.length)
  for (const [row, cluster] of clusterOfRow.entries()) {
    tasksOfCluster[cluster] = (tasksOfCluster[cluster] ?? 0) + (weightOfRow[row] ?? 0)
  }
  return { models, columns, clusterOfRow, weightOfRow, tasksOfCluster }
}

/** Whether the model's records say when a cascade would have stopped at it. */
export function hasEvidence(column: Column | undefined, accept: Accept): boolean {
  return (accept === 'agree' ? column?.answers : column?.verified) !== undefined
}

/** The earlier member that gave the same answer as this one. */
function agreeingMember({ columns }: OutcomeMatrix, members: number[], place: number, row: number): Column | undefined {
  const answer = columns[members[place] ?? -1]?.answers?.[row] ?? Number.NaN
  for (let earlier = 0; earlier < place; earlier++) {
    const column = columns[members[earlier] ?? -1]
    if (column?.answers?.[row] === answer) return column
  }
  return undefined
}

/** What the cascade would have returned and cost on this row, and how many of its members it would have asked. */
export function replayChain(
  matrix: OutcomeMatrix,
  { accept, members }: Chain,
  row: number,
): Result & { asked: number } {
  let cost = 0
  for (let place = 0; place < members.length; place++) {
    const column = matrix.columns[members[place] ?? -1]
    cost += column?.cost[row] ?? 0
    if (accept === 'verify' && members.length > 1) cost += column?.checkCost?.[row] ?? 0
    const verified = column?.verified?.[row] ? column : undefined
    const accepted = accept === 'agree' ? agreeingMember(matrix, members, place, row) : verified
    if (accepted || place === members.length - 1) {
      return { passed: (accepted ?? column)?.passed[row] === 1, cost, asked: place + 1 }
    }
  }
  return { passed: false, cost, asked: 0 }
}

/** For each member, the share of tasks on which the cascade would have asked it. */
export function sharesAsked(matrix: OutcomeMatrix, chain: Chain): number[] {
  const tasks = sum(matrix.weightOfRow)
  const shares = chain.members.map(() => 0)
  for (const [row, weight] of matrix.weightOfRow.entries()) {
    const { asked } = replayChain(matrix, chain, row)
    for (let place = 0; place < asked; place++) shares[place] = (shares[place] ?? 0) + weight / tasks
  }
  return shares.map((share) => Number(share.toFixed(4)))
}
