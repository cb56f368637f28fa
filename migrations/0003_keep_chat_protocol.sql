-- These ids now imply another protocol. A model that was registered at some other server keeps the one that worked there.
UPDATE `models` SET `adaptations` = json_set(`adaptations`, '$.protocol', 'chat')
WHERE (`id` GLOB 'openai/*' OR `id` GLOB 'anthropic/*')
	AND `spec` ->> 'baseUrl' NOT GLOB 'https://api.openai.com*'
	AND `spec` ->> 'baseUrl' NOT GLOB 'https://api.anthropic.com*';
