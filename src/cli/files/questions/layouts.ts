// Published sets whose headings do not say enough. Most sets need no entry: see HEADINGS in columns.ts.

/** A file has a layout if it has all the headings that it names. Each overrides what HEADINGS would find. */
export interface Layout {
  name: string
  /** Headings that only identify the set. */
  marks?: string[]
  question?: string[]
  answer?: string
  choices?: string[]
  /** Follows a question that is only a fragment. */
  instruction?: string
  /** The position of the first choice. */
  answerIndex?: number
  /** What the answers 0, 1 and so on stand for, where there are no choices. */
  labels?: string[]
  /** Its publishers grade with a judge, so some of its answers are long. */
  isJudged?: boolean
  /** Its publishers ask that it stay off the web. */
  isPrivate?: boolean
}

export const LAYOUTS: Layout[] = [
  { name: "Humanity's Last Exam", marks: ['image', 'answer_type'], isJudged: true, isPrivate: true },
  { name: 'FRAMES', marks: ['prompt', 'wiki_links'], isJudged: true },
  { name: 'MMLU', marks: ['question', 'subject', 'choices', 'answer'], answerIndex: 0 },
  { name: 'MGSM', marks: ['question'], answer: 'answer_number' },
  { name: 'MultiArith', question: ['sQuestion'], answer: 'lSolutions' },
  { name: 'MedMCQA', marks: ['question'], choices: ['opa', 'opb', 'opc', 'opd'], answer: 'cop' },
  { name: 'Belebele', marks: ['flores_passage'], answer: 'correct_answer_num', answerIndex: 1 },
  { name: 'Social IQa', marks: ['context', 'answerA', 'answerC'], answer: 'label', answerIndex: 1 },
  { name: 'BoolQ', marks: ['passage', 'question', 'idx'], answer: 'label', labels: ['no', 'yes'] },
  { name: 'AGIEval', marks: ['passage', 'options', 'other'], answer: 'label' },
  { name: 'Cosmos QA', marks: ['context', 'answer0', 'answer3'], answer: 'label', answerIndex: 0 },
  { name: 'Choices called answers, with a label', choices: ['answers'], answer: 'label' },
  { name: 'Choices called answers, with the correct one', choices: ['answers'], answer: 'correct' },
  { name: 'PIQA', question: ['goal'], choices: ['sol1', 'sol2'], answer: 'label', answerIndex: 0 },
  {
    name: 'HellaSwag',
    question: ['ctx'],
    choices: ['endings'],
    answer: 'label',
    answerIndex: 0,
    instruction: 'Which continuation is the most plausible?',
  },
  {
    name: 'COPA',
    marks: ['premise', 'question'],
    choices: ['choice1', 'choice2'],
    answer: 'label',
    answerIndex: 0,
    instruction: 'Which choice is more plausibly that cause or effect?',
  },
  {
    name: 'WinoGrande',
    question: ['sentence'],
    choices: ['option1', 'option2'],
    answer: 'answer',
    answerIndex: 1,
    instruction: 'Which choice fills the blank?',
  },
]
