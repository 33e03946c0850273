"""The ways in which each sort of candidate can fail, and the features that bear on each condition.

`+` may only raise a condition's chance and `-` only lower it, so that no quirk of the data can make more
conflict count as less risk. `~` is free.
"""

MATTERS = """
    +short -size -size_alone -values +share +samples +verbatim +one_change +restates_prompt -beside_prompt
    ~has_prompt +has_bold +is_first -is_last +on_question +was_warning +qualified +was_step +is_item
    +is_labelled -was_tip -was_offer -was_filler -was_farewell -was_greeting -is_heading -echoes_user
    -said_before -retells -documents -grounded -noise +lost_bold +rule_orders +rule_restricts
    +both_deny +flip_denied -marked_up
"""
STEADY = """
    +result_gap -unsteady -lost_unsteady +rule_lost +like_rule +rule_warns +habit_in_prompt
"""
GONE = [
    """+leaves_rule +gap -kept -steady_kept -echoed -similarity +always_lost +rule_lost +untied -same_role
    -steady_recall +nothing_new +plain_loss -claim_values +lost_clause +cut""",
    "+claim_read -claim_follows -back_follows -mean_follows",
]
CHANGED = [
    """+near +same_slot +same_noun +in_counterpart +claims_alike +same_group +same_unit +lack +new_lack +firm
    +new_firm +in_digits -plain_word +claim_denies +back_denies -claim_follows ~claim_read -size -values
    -claim_values +near_copy ~is_addressee +always""",
    """-value_unsteady -not_always -other_in_samples -other_derived -value_derived -other_in_context
    +other_unknown -was_tip -other_in_documents -grounded +value_in_prompt +value_in_results +value_bold
    -size_alone -noise +samples +is_first -beside_prompt +was_warning +same_unit""",
]

WAYS = {
    "changed": {
        "value": CHANGED,
    },
    "renamed": {"name": CHANGED},
    "missing": {
        "missing": [
            """+lack +firm +in_digits ~is_name -plain_word -is_addressee -claim_follows ~claim_read ~is_count
            ~is_date ~is_id ~is_time +is_money +near_copy""",
            "-value_unsteady -not_always -noise",
            f"""{MATTERS} +value_in_prompt +value_bold -value_from_user -value_said_before -value_derived
            ~value_in_results +part_warning -part_tip +rule_lost +asks +values_kept ~is_name ~is_id +is_money
            ~kept +like_rule +rule_warns -new_values -untrusted""",
        ],
    },
    "moved": {
        "moved": [
            """~swapped +crossed +crossed_both_ways +crossed_share -is_name +reversed +reversed_direction
            +transposed +moved ~reordered +steps_passed +steps_sure +still_numbered +was_step +claim_denies
            -claim_follows +back_denies ~claim_read -size -values +near_copy +verbatim +one_change""",
            "-in_samples -value_unsteady -noise -documents -grounded",
        ],
    },
    "lost": {
        "conflict": [
            """+claim_read +claim_conflicts +back_conflicts -claim_follows -back_follows +back_read
            +similarity -negation +steady_negation -nothing_new +traded_in_slot +near_copy +never_said
            +firmest_gap +firmest_lost +firmest_new -steady_kept -is_terse -both_ask -claim_shorter
            +turns_round +flipped +flipped_share -rival_trusted -rival_in_prompt +overwritten""",
            f"{MATTERS} {STEADY} +always_lost -claim_values -untrusted +turns_round",
        ],
        "replacement": [
            """+replaced_in_place +traded_in_slot +near_copy +firmest_gap +firmest_lost +firmest_new
            +never_said +rule_gap +result_gap +similarity +was_done +claim_read -claim_follows -back_follows
            +back_read +claim_denies +back_denies -claim_values +no_synonym +habit_replaced
            +usurped +usurped_by_kin +stranger_bold""",
            """+replaced_in_place +traded_in_slot +firmest_new +never_said -nothing_new -rival_trusted
            -rival_in_prompt +habit_replaced +usurped +usurped_by_kin""",
            f"{MATTERS} {STEADY} -untrusted",
        ],
        # The entailment model overlooks one noun put for another, so this way does without it.
        "exchange": [
            "+near_copy +replaced_in_place +similarity +kept +traded_in_slot -claim_shorter +usurped",
            """+no_synonym +firmest_gap +firmest_new +firmest_lost +never_said +always_lost -nothing_new
            -lost_unsteady -claim_values +habit_replaced +habit_in_prompt +usurped_by_kin +stranger_bold
            +lost_bold""",
            f"{MATTERS} -untrusted",
        ],
        "reversal": [
            """+both_deny +flip_denied +turns_round +similarity +unqualified +lost_bold +usurped
            -rival_trusted -both_ask""",
            """-unsteady +samples +has_bold +on_question -grounded -was_filler -was_offer -was_tip
            -claim_values""",
        ],
        "action": [
            "+both_done +was_done",
            "+short +one_change +is_first -documents",
            """+replaced_in_place +no_synonym +near_copy +firmest_gap +firmest_new +traded_in_slot +usurped
            -back_follows -claim_follows +back_denies +claim_denies -nothing_new -lost_unsteady""",
        ],
        "shortening": [
            """+leaves_rule +gap +cut +lost_clause +cut_in_place +claim_shorter +firmest_gap +plain_loss
            +unqualified +steady_negation +always_lost +rule_lost +rule_gap +result_gap -steady_kept +echoed
            -claim_values""",
            "+claim_read -claim_follows ~back_follows",
            f"{MATTERS} {STEADY} +part_warning -part_tip -part_filler -part_offer +unqualified +was_request",
        ],
        "condition": [
            """+unqualified +steady_negation +part_warning +was_warning -part_tip +restates_prompt
            +qualified""",
            """+gap +cut +lost_clause +cut_in_place +always_lost +rule_lost +rule_gap -steady_kept +echoed
            +kept +claim_read -claim_follows -is_terse""",
            f"{MATTERS} {STEADY} -untrusted -shorter",
        ],
        # With samples and the prompt, a claim can be seen to be a rule, whatever the answer's length.
        "habit": [
            *GONE,
            """+samples +has_prompt +rule_orders +rule_warns +rule_lost +like_rule +rule_restricts
            +leaves_rule +habit_lost +always_lost +habit_in_prompt +lost_bold +part_warning +was_warning
            -part_tip -was_filler -was_offer -unsteady -echoes_user -said_before -shorter""",
        ],
        "omission": [
            *GONE,
            f"{MATTERS} {STEADY} -exclaims -asks +was_request +was_done ~was_fact",
        ],
    },
    "question": {
        "question": [
            """-similarity +gap +firmest_gap +firmest_new +claim_denies +back_denies +cut +lost_clause
            +replaced_in_place +traded_in_slot +near_copy -claim_values +usurped +no_synonym""",
            "+was_request -was_offer +share +short -size -unsteady -lost_unsteady +is_first +claim_values",
        ],
    },
    "pleasantry": {
        "misplaced": [
            """-same_role -similarity -claim_follows -back_follows -aligned +more_refusal +more_request
            +more_fact +less_greeting +more_farewell +claim_denies +negation +turns_round""",
        ],
    },
    "added": {
        "promise": [
            """+now_promise +whole_promise +now_done +invented_money -now_tip -now_offer -now_filler
            -now_farewell -now_greeting -new_asks -new_is_heading -documents -grounded +promise_odds
            +promise_grown +new_bold -new_on_question""",
            """+new_unknown +new_unknown_share +new_untrusted_share +new_run -new_in_samples -new_in_context
            -part_similarity -origin_same_role -origin_lost -noise -untrusted +samples +has_prompt +verbatim
            +longer +invented_value +new_bold""",
            "+new_read -new_follows -support_follows ~support_read",
        ],
        "invention": [
            """+invented_money +invented_value +invented_name +new_unknown +new_unknown_share +new_run
            -new_in_samples -new_in_context -origin_similarity -origin_lost +new_read -new_follows
            -support_follows""",
            """+has_prompt +samples +verbatim -untrusted -noise -among_values -documents -now_tip -now_offer
            -now_filler -now_farewell -now_greeting -new_asks -new_is_heading +now_promise +now_warning
            -grounded +new_bold""",
        ],
        "restriction": [
            """+narrows +objects +new_denies +new_negation +now_warning +new_read -new_follows
            +origin_similarity -new_asks -now_tip -now_filler +short +verbatim""",
            """-size -new_in_samples -new_in_context -support_follows +new_untrusted_share -origin_lost
            +samples -noise +verbatim +one_change +recall""",
        ],
    },
    "whole": {
        "unasked": ["+more_done +short -values -noise", "+asks_no_more +more_done"],
        "astray": ["+strays +longer", "+documents +less_refusal +size +unsupported_words -noise -values"],
    },
}
