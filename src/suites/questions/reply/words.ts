// The words with which replies state, qualify and take back an answer, in the main languages.
import { anyOf, wordPattern } from '../text.ts'

export const ANSWER_NOUNS = anyOf(`answer ans risposta réponse reponse respuesta resposta antwort antwoord svar(?:et)?
  odpowiedź odpověď răspuns(?:ul)? cevap yanıt jawaban(?:nya)? jibu đáp_án câu_trả_lời ответ відповідь απάντηση
  答案 答え 回答 解答 正解 答 정답 답변 답 उत्तर উত্তর คำตอบ الإجابة الجواب תשובה`)

/** These also head the working or an option, so they state an answer only as "final result" or "correct option". */
export const QUALIFIED_NOUNS = anyOf(`option choice result solution opzione scelta risultato soluzione opción opção
  alternativa resultado résultat ergebnis lösung 选项`)

export const QUALIFIERS = anyOf(`final[e]? correct[aeo]? corrected revised exact right best most_(?:likely|appropriate)
  corrett[ao] corret[ao] giust[ao] esatt[ao] definitiva bonne richtige korrekte endgültige end juiste
  правильный окончательный итоговый doğru akhir 最终 最終 正确 최종 अंतिम सही النهائية الصحيحة`)

export const COPULAS = anyOf(`is (?:would|should|must|will)_be è e' é es est ist lautet är er to adalah là ni`)
/** Those of languages that put no space before them. */
export const JOINED_COPULAS = anyOf('应该是 应为 是 为 為 选 は 은 는 คือ')

export const DETERMINERS = anyOf(`the my our la il mia le ma mi a minha die das meine het de`)

export const CONNECTIVES = anyOf(`so thus hence therefore then finally quindi dunque pertanto perciò allora donc alors
  also daher entonces portanto por_lo_tanto итак 所以 因此 故`)

export const DENIALS =
  wordPattern(`not no_longer never cannot \\p{L}+n't wrong incorrect(?:ly)? mistaken(?:ly)? tempting
  non sbagliata errata pas nicht falsche não incorrecta ❌`)

export const CONDITIONS = wordPattern('if unless suppose whether might some_(?:say|think) said says claims? se wenn')

export const REASONS =
  anyOf(`because since as(?=_(?:it|the|this|there|shown)) which who given_that perché poiché infatti
  dato_che in_quanto porque ya_que parce_que weil denn`)

export const CONTRASTS = anyOf('but however ma però tuttavia mais pero mas aber jedoch но 但是? 不过')

export const RECHECKS = anyOf(`let_me_(?:double-|re-?)?(?:check|verify|calculate|compute|consider|think)
  checking hmm+ edit update on_(?:second|closer) ricontroll(?:o|iamo) verific(?:o|hiamo)`)

/** Words that make a number a bound, one of several, or an operand. */
export const VAGUE = wordPattern(`or than least most between over under up_to maybe perhaps half twice minus negative
  root oppure forse almeno oltre più_di meno_di tra ou (?:plus|moins|más|mais|menos)_de oder als mindestens
  или более менее`)

/** How text goes on that takes back the answer before it, or offers another. */
export const SECOND_THOUGHTS = anyOf(`or(?!,) oppure ou oder alternatively maybe perhaps possibly forse anzi
  (?:no,?_|hmm+,?_)?(?:wait|actually) aspetta attendez espera warte no(?=[,.!]) correction correzione scratch_that
  just_kidding sorry oops scusa I_(?:meant|mis\\p{L}+|made_a_mistake|was_wrong) ho_sbagliato on_(?:second_thoughts?|reflection)
  not_really (?:that|this)(?:_is|'s)_(?:wrong|incorrect|not_(?:right|correct)) I_(?:cannot|can't|don't_know) 或者? 等等`)

export const OTHER_ANSWERS = wordPattern(`or_(?:maybe|perhaps|possibly) (?:could|might|may)_(?:also|well)_be
  (?:it|answer)_(?:could|might|may)_be (?:also|equally)_(?:correct|right|possible|valid) (?:otherwise|altrimenti),?_\\W?\\d+`)
