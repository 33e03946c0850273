model_list:
  - model_name: shop
    litellm_params: {model: hosted_vllm/scripted, api_base: os.environ/MODEL_URL, api_key: none, use_chat_completions_api: true}
router_settings: {num_retries: 0, disable_cooldowns: true}
general_settings: {master_key: sk-only-for-this-test}
