import pytest

from turnproof.compare.effects import declared_effect, effect_by_name
from turnproof.dialog import Tool
from turnproof.errors import InputError

NAMES = {
    "read": """get_order getOrderDetails GetURLInfo search-flights list_all_airports crm.find_user web_search
        mcp__github__list_issues look_up_order orderLookup check_order_status get_refund_status get_booking
        get_cancellation_policy получить_заказ найтиКлиента поиск_рейсов проверить_статус_заказа
        получить_статус_отмены ПоказатьЗаказы poluchit_zakaz najti_klienta""",
    "none": "think calculate Calculator подумать рассчитатьСтоимость",
    "write": """get_and_cancel_order getAndCancelOrder check_in checkIn check_out checkout check_bag
        check_in_status find_or_create_user search_replace save_search mark_read get_refund get_new_card
        list_item_for_sale update_status run_query query_database getaway_booking listen order_status
        transfer_to_human_agents calculate_and_charge cancel.get_and_go отменить_заказ найти_и_отменить
        найтиИОтменить получить_возврат сохранить_поиск проверить_отменить_заказ naiti_i_otmenit 注文 42""",
}


@pytest.mark.parametrize("effect", NAMES)
def test_only_a_plain_name_is_no_write(effect):
    assert [name for name in NAMES[effect].split() if effect_by_name(name) != effect] == []


def test_the_last_option_that_fits_wins_over_the_definition():
    tools = [Tool("crm_user", effect="none")]
    assert declared_effect("crm_user", tools, []) == "none"
    assert declared_effect("crm_user", tools, ["crm_*=write", "crm_u*=read", "other=none"]) == "read"
    assert declared_effect("other", tools, ["crm_*=read"]) is None


@pytest.mark.parametrize("option", ["lookup", "lookup=reads", "=read"])
def test_a_broken_option_is_named(option):
    with pytest.raises(InputError, match="NAME=read"):
        declared_effect("lookup", [], [option])
