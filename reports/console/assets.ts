import { type Assets, STYLE } from '../assets.ts'
import script from '../browser/console/main.ts?script'
import forms from './style/forms.css?raw'
import frame from './style/frame.css?raw'
import parts from './style/parts.css?raw'

const style = [frame, parts, forms].join('').replace(/\/\*.*?\*\/|\n\s*/gs, ' ')

export const CONSOLE_ASSETS: Assets = { script, style: STYLE + style, hasForms: true }
